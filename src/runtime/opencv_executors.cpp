#include "runtime/opencv_executors.hpp"

#include <algorithm>
#include <utility>

#include "ocl/compiler_noise.hpp"
#include "ocl/host_access.hpp"
#include "ocl/memory.hpp"
#include "ocl/pocl.hpp"
#include "runtime/image_pool.hpp"

namespace cvocl {
namespace {

/// A graph's OpenCV calls with the images between them. Nothing is filtered in place, which is wrong on a
/// device.
template <class Image>
class Calls {
 public:
  /// Gets the images that a node's call may touch, and makes the call.
  using Around = std::function<void(const std::vector<Image>& images, const std::function<void()>& call)>;

  explicit Calls(const Graph& graph)
      : images(graph.shapes.size()),
        tallies(graph.nodes.size()),
        graph_(graph),
        kinds_(graph.nodes.size()),
        last_reader_(graph.shapes.size()) {
    for (std::size_t index = 0; index < graph.nodes.size(); ++index) {
      const Node& node = graph.nodes[index];
      last_reader_[node.input] = last_reader_[node.output] = index;
      for (const auto& operand : node.operands) last_reader_[operand.second] = index;
    }
    for (const Graph::Input& input : graph.inputs) last_reader_[input.value] = graph.nodes.size();
    for (const Graph::Output& output : graph.outputs) last_reader_[output.value] = graph.nodes.size();
  }

  void run(const Region& region, const Around& around = {}) {
    for (std::size_t index = 0; index < graph_.nodes.size(); ++index) run_node(index, region, around);
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t sum = pool_.bytes();
    for (const Image& image : images) sum += image.u != nullptr ? Pool::bytes_of(image) : 0;
    return sum;
  }

  /// By value. Between runs, only inputs and outputs have one.
  std::vector<Image> images;
  /// Those of the inputs' ports, or 0.
  std::map<Value, std::uint64_t> versions;
  Tallies tallies;

 private:
  using Pool = ImagePool<Image>;
  static constexpr bool kOnDevice = std::is_same_v<Image, cv::UMat>;

  std::deque<Image>& temporaries() {
    if constexpr (kOnDevice) {
      return workspace_.umats;
    } else {
      return workspace_.mats;
    }
  }

  void run_node(std::size_t index, const Region& region, const Around& around) {
    const Node& node = graph_.nodes[index];
    const int height = node.stage.input.height;
    workspace_.first_row = region.first_row;
    workspace_.whole_height = height + region.missing_rows;
    workspace_.own_rows = {region.own_top, std::min(region.own_end, height)};
    workspace_.images.clear();
    workspace_.versions.clear();
    std::vector values{node.input, node.output};
    for (const auto& [name, value] : node.operands) {
      workspace_.images[name] = images[value];
      if (versions[value] != 0) workspace_.versions[name] = versions[value];
      values.push_back(value);
    }
    temporaries().clear();
    for (const typename Pool::Kind& kind : kinds_[index]) temporaries().push_back(pool_.take(kind));
    Image unused;
    Image& output = node.output == node.input ? unused : images[node.output];
    if (output.empty() && &output != &unused)
      output = pool_.take({node.stage.output.size(), node.stage.output.cv_type()});

    const auto call = [&] {
      workspace_.rewind();
      node.stage.opencv(images[node.input], output, workspace_);
    };
    call();
    // Only now do all its images exist.
    if (around) {
      std::vector<Image> touched(temporaries().begin(), temporaries().end());
      for (const Value value : values) touched.push_back(images[value]);
      around(touched, call);
    }
    workspace_.tallies.resize(node.stage.measurements.size());
    tallies[index] = std::move(workspace_.tallies);
    give_back(index, values);
  }

  void give_back(std::size_t index, const std::vector<Value>& values) {
    std::size_t in_use = 0;
    kinds_[index].clear();
    for (Image& image : temporaries()) {
      in_use += Pool::bytes_of(image);
      kinds_[index].push_back(Pool::Kind::of(image));
      pool_.give(image);
    }
    for (const Value value : values) {
      in_use += Pool::bytes_of(images[value]);
      if (last_reader_[value] == index) pool_.give(images[value]);
    }
    pool_.trim(in_use);
  }

  const Graph& graph_;
  Workspace workspace_{kOnDevice};
  Pool pool_;
  /// Those of each node's intermediate images, as it left them last time.
  std::vector<std::vector<typename Pool::Kind>> kinds_;
  std::vector<std::size_t> last_reader_;
};

/// A header that knows of no parent, since OpenCV's filters read past a view into it.
cv::Mat isolated(const cv::Mat& image) {
  return {image.size(), image.type(), image.data, image.step};
}

class CpuExecutor final : public Executor {
 public:
  explicit CpuExecutor(SharedGraph shared) : Executor(std::move(shared)), calls_(graph()) {}

  void upload(std::span<const Port> inputs) override {
    inputs_.clear();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      calls_.images[graph().inputs[i].value] = isolated(inputs_.emplace_back(inputs[i].pixels()));
      calls_.versions[graph().inputs[i].value] = inputs[i].version;
    }
  }

  void compute(FrameTime /*time*/, const Region& region) override { calls_.run(region); }
  void finish() override {}

  void download(std::span<Port> outputs) override {
    // Results that are inputs go first, since another output may take an input's place.
    for (const bool unchanged : {true, false}) {
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        const Value value = graph().outputs[i].value;
        if (is_input(value) != unchanged) continue;
        const cv::Mat& image = calls_.images[value];
        if (outputs[i].on_device()) {
          image.copyTo(outputs[i].device);
        } else if (image.data != outputs[i].host.data) {
          (share_memory(image, outputs[i].host) ? image.clone() : image).copyTo(outputs[i].host);
        }
      }
    }
  }

  Tallies tallies() override { return calls_.tallies; }

  /// Nodes write straight into the outputs, which spares a copy of each.
  void run(Ports& ports, FrameTime time, const Region& region) override {
    upload(ports.inputs);
    std::vector<Value> lent;
    const std::shared_ptr<void> in_any_case(nullptr, [&](void*) {
      for (const Value value : lent) calls_.images[value].release();
      inputs_.clear();
    });
    for (std::size_t i = 0; i < ports.outputs.size(); ++i) {
      Port& port = ports.outputs[i];
      const Value value = graph().outputs[i].value;
      if (port.on_device()) continue;
      port.host.create(graph().shapes[value].size(), graph().shapes[value].cv_type());
      const auto overlaps = [&](const cv::Mat& input) { return share_memory(input, port.host); };
      if (is_input(value) || std::ranges::count(lent, value) > 0 || std::ranges::any_of(inputs_, overlaps))
        continue;
      calls_.images[lent.emplace_back(value)] = isolated(port.host);
    }
    compute(time, region);
    download(ports.outputs);
    ports.tallies = tallies();
  }

  std::vector<RanOn> observe() override { return {graph().nodes.size(), RanOn::cpu}; }
  [[nodiscard]] std::size_t bytes() const override { return calls_.bytes(); }

 private:
  [[nodiscard]] bool is_input(Value value) const {
    return std::ranges::count(graph().inputs, value, &Graph::Input::value) > 0;
  }

  Calls<cv::Mat> calls_;
  std::vector<cv::Mat> inputs_;
};

class UmatExecutor final : public Executor {
 public:
  explicit UmatExecutor(SharedGraph shared) : Executor(std::move(shared)), calls_(graph()) {}
  ~UmatExecutor() override { clFinish(ocl::current_queue()); }
  UmatExecutor(const UmatExecutor&) = delete;
  UmatExecutor& operator=(const UmatExecutor&) = delete;

  void upload(std::span<const Port> inputs) override {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Port& port = inputs[i];
      std::uint64_t& version = calls_.versions[graph().inputs[i].value];
      if (port.version != 0 && port.version == version) continue;
      cv::UMat& image = calls_.images[graph().inputs[i].value];
      ocl::reporting_failure([&] {
        port.on_device() ? port.device.copyTo(image) : port.host.copyTo(image);
        // After a stage has fallen back, OpenCV puts off the transfer until a kernel asks for the buffer.
        ocl::buffer_of(image);
      });
      version = port.version;
    }
  }

  void compute(FrameTime /*time*/, const Region& region) override { run_calls(region); }

  void finish() override { ocl::finish(); }

  void download(std::span<Port> outputs) override {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const cv::UMat& image = calls_.images[graph().outputs[i].value];
      Port& port = outputs[i];
      ocl::reporting_failure(
          [&] { port.stays || port.on_device() ? image.copyTo(port.device) : image.copyTo(port.host); });
    }
  }

  Tallies tallies() override { return calls_.tallies; }

  std::vector<RanOn> observe() override {
    std::vector<RanOn> places;
    run_calls({}, [&](const std::vector<cv::UMat>& images, const std::function<void()>& call) {
      places.push_back(ocl::host_touches(images, call) ? RanOn::cpu : RanOn::device);
    });
    return places;
  }

  [[nodiscard]] std::size_t bytes() const override { return calls_.bytes(); }

 private:
  void run_calls(const Region& region, const Calls<cv::UMat>::Around& around = {}) {
    // The first run compiles OpenCV's kernels, some of which draw warnings.
    const std::shared_ptr<void> quiet = std::exchange(has_run_, true) ? nullptr : ocl::drop_compiler_counts();
    const ocl::LaunchTurn turn;
    ocl::reporting_failure([&] { calls_.run(region, around); });
  }

  Calls<cv::UMat> calls_;
  bool has_run_ = false;
};

}  // namespace

std::unique_ptr<Executor> make_cpu_executor(SharedGraph graph) {
  return std::make_unique<CpuExecutor>(std::move(graph));
}

std::unique_ptr<Executor> make_umat_executor(SharedGraph graph) {
  return std::make_unique<UmatExecutor>(std::move(graph));
}

}  // namespace cvocl
