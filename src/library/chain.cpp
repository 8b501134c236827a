#include "engine/chain.hpp"

#include "cvocl/cvocl.hpp"
#include "engine/executor.hpp"

namespace cvocl {

struct Chain::State {
  ParsedChain links;
};

Chain::Chain(std::string_view text, Backend /*backend*/) : state_(new State{parse_chain(text)}) {}
Chain::~Chain() = default;

Chain::Backend Chain::apply(cv::InputArray src, cv::OutputArray dst) const {
  cv::Mat result;
  make_executor(cvocl::Backend::cpu, bind_chain(state_->links, Shape::of(src, ChannelOrder::bgr)), nullptr)
      ->run(src.getMat(), result);
  result.copyTo(dst);
  return Backend::cpu;
}

std::string escape(std::string_view text) {
  return escape_for_chain(text);
}

const char* version() noexcept {
  return CVOCL_VERSION;
}

}  // namespace cvocl
