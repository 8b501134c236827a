#include "codecs/batch.hpp"

#include <numeric>

#include "core/padding.hpp"

namespace cvocl {
namespace {

cv::Mat padded_image(const Shape& shape, unsigned char* rows) {
  return {shape.size(), shape.cv_type(), rows, row_pitch(shape)};
}

const Shape& output_shape(const BatchItem& item, std::size_t port) {
  return item.plan->graph().shapes[item.plan->graph().outputs[port].value];
}

jpeg::Kernels fitted_kernels(jpeg::Kernels (*make)(const Target&), const Target& target,
                             ocl::ProgramTrials& trials) try {
  return ocl::fitted(target, [&](const Target& narrowed) {
    jpeg::Kernels kernels = make(narrowed);
    trials.require_fit(*kernels.program);
    return kernels;
  });
} catch (const ocl::Misfit&) {
  return make(target);
}

/// One trip's share of a batch.
class Round {
 public:
  using Done = std::function<void(std::size_t, const BatchOutcome&)>;

  Round(std::span<BatchItem> items, const DeviceCodec& codec, int quality, ocl::Trip& trip, const Done& done)
      : items_(items),
        quality_(quality),
        trip_(trip),
        done_(done),
        decoding_(trip, codec.decoder),
        encoding_(trip, codec.encoder, quality) {}

  /// Returns the items that need another.
  std::vector<std::size_t> run(const std::vector<std::size_t>& due, const OnDevice& on_device,
                               const TakeResults& take) {
    constexpr std::size_t kBytesOfLists = 4 << 10;
    std::size_t bytes = 0;
    std::size_t moved = 0;
    std::size_t in_all = 0;
    for (const std::size_t index : due) {
      const BatchItem& item = items_[index];
      moved += item.host_bytes();
      in_all += item.device_bytes(quality_).value_or(ocl::Trip::kMostBytes);
      bytes += kBytesOfLists +
               (item.jpeg ? item.jpeg->header.scan.size() : padded_bytes(item.plan->graph().input()));
    }
    trip_.clear(bytes + bytes / 16, moved, in_all);
    const std::array<std::uint32_t, 1> zero{};
    never_skip_ = trip_.send_copy<std::uint32_t>(zero);
    for (const std::size_t index : due) send_frame(index);
    if (members_.empty()) return {};
    decoding_.launch();
    const BatchFilters filters(trip_, filter_items());
    add_sinks(filters);
    if (take) take(results_of(filters));
    on_device([&](ocl::TripSite& site) {
      trip_.run(site);
      encoding_.fetch_scans();
      decoding_.fetch_unsettled();
      trip_.run_fetches();
    });
    return deliver(filters);
  }

 private:
  struct Member {
    std::size_t index = 0;
    /// Its index in the decoding, or else where its pixels were sent.
    std::optional<std::size_t> file;
    ocl::Offset frame = 0;
    /// By the graph's output.
    std::map<std::size_t, ocl::Trip::Ticket> images;
    std::map<std::size_t, std::size_t> scans;
  };

  void send_frame(std::size_t index) {
    const BatchItem& item = items_[index];
    if (item.jpeg) {
      const std::optional<std::size_t> file = decoding_.add(*item.jpeg);
      return file ? members_.push_back({index, file}) : done_(index, {.is_refused = true});
    }
    const Shape& shape = item.plan->graph().input();
    const ocl::Trip::Sent sent = trip_.send(padded_bytes(shape));
    cv::Mat pixels = padded_image(shape, sent.bytes);
    try {
      item.fill(pixels);
    } catch (...) {
      return done_(index, {.failure = std::current_exception()});
    }
    members_.push_back({.index = index, .frame = sent.offset});
  }

  ocl::Offset send_picture(const Port& picture) {
    if (const auto found = pictures_.find(picture.host.data); found != pictures_.end()) return found->second;
    const Shape shape = Shape::of(picture.host);
    const ocl::Trip::Sent sent = trip_.send(padded_bytes(shape));
    picture.host.copyTo(padded_image(shape, sent.bytes));
    return pictures_[picture.host.data] = sent.offset;
  }

  [[nodiscard]] ocl::Offset skip_of(const Member& member) const {
    return member.file ? decoding_.skip(*member.file) : never_skip_;
  }

  std::vector<BatchFilters::Item> filter_items() {
    std::vector<BatchFilters::Item> filtered;
    for (const Member& member : members_) {
      const BatchItem& item = items_[member.index];
      filtered.push_back({.plan = item.plan.get(), .time = item.time});
      const ocl::Offset frame = member.file ? decoding_.image(*member.file) : member.frame;
      for (const Graph::Input& input : item.plan->graph().inputs) {
        filtered.back().inputs.push_back(
            input.kind == Graph::Input::Kind::frame ? frame : send_picture(item.pictures[input.index]));
      }
    }
    return filtered;
  }

  void add_sinks(const BatchFilters& filters) {
    for (std::size_t place = 0; place < members_.size(); ++place) {
      Member& member = members_[place];
      const BatchItem& item = items_[member.index];
      for (std::size_t port = 0; port < item.sinks.size(); ++port) {
        const Shape& shape = output_shape(item, port);
        const ocl::Offset image = filters.output(place, port);
        if (item.sinks[port].pixels) member.images[port] = trip_.fetch(image, padded_bytes(shape));
        if (item.sinks[port].jpeg) member.scans[port] = encoding_.add(shape, image, skip_of(member));
      }
    }
    encoding_.launch();
  }

  [[nodiscard]] std::vector<ResultInTrip> results_of(const BatchFilters& filters) const {
    std::vector<ResultInTrip> results;
    for (const Member& member : members_) {
      const std::size_t port = items_[member.index].plan->graph().result_port().value();
      results.push_back({member.index, filters.output(results.size(), port)});
    }
    return results;
  }

  std::vector<std::size_t> deliver(const BatchFilters& filters) {
    using Verdict = jpeg::Decoding::Verdict;
    std::vector<std::size_t> unsettled;
    for (std::size_t place = 0; place < members_.size(); ++place) {
      const Member& member = members_[place];
      BatchItem& item = items_[member.index];
      const Verdict verdict = member.file ? decoding_.verdict(*member.file) : Verdict::decoded;
      if (verdict == Verdict::unsettled) {
        item.jpeg->entries = decoding_.true_entries(*member.file);
        unsettled.push_back(member.index);
        continue;
      }
      BatchOutcome outcome{.is_refused = verdict == Verdict::refused};
      if (!outcome.is_refused) {
        outcome.images.resize(item.sinks.size());
        outcome.scans.resize(item.sinks.size());
        for (const auto& [port, ticket] : member.images)
          outcome.images[port] = padded_image(output_shape(item, port), trip_.fetched(ticket));
        for (const auto& [port, picture] : member.scans) outcome.scans[port] = encoding_.scan(picture);
        outcome.tallies = filters.tallies(place);
      }
      done_(member.index, outcome);
    }
    return unsettled;
  }

  std::span<BatchItem> items_;
  int quality_;
  ocl::Trip& trip_;
  const Done& done_;
  jpeg::Decoding decoding_;
  jpeg::Encoding encoding_;
  std::vector<Member> members_;
  /// A picture that several items share is sent once.
  std::map<const unsigned char*, ocl::Offset> pictures_;
  ocl::Offset never_skip_ = 0;
};

}  // namespace

DeviceCodec::DeviceCodec(const Target& target, ocl::ProgramTrials& trials)
    : decoder(fitted_kernels(jpeg::decoder_kernels, target, trials)),
      encoder(fitted_kernels(jpeg::encoder_kernels, target, trials)) {}

std::optional<std::size_t> BatchItem::device_bytes(int quality) const {
  constexpr std::size_t kBytesOfLists = 16 << 10;
  std::size_t bytes = kBytesOfLists + plan->bytes() + (jpeg ? jpeg->device_bytes() : 0);
  for (std::size_t port = 0; port < sinks.size(); ++port) {
    if (!sinks[port].jpeg) continue;
    const std::optional<std::size_t> more = jpeg::encoding_bytes(output_shape(*this, port), quality);
    if (!more) return std::nullopt;
    bytes += *more;
  }
  return bytes;
}

std::size_t BatchItem::host_bytes() const {
  std::size_t bytes = jpeg ? jpeg->header.scan.size() : padded_bytes(plan->graph().input());
  for (std::size_t port = 0; port < sinks.size(); ++port)
    bytes += sinks[port].pixels ? padded_bytes(output_shape(*this, port)) : 0;
  return bytes;
}

void run_batch(std::span<BatchItem> items, const DeviceCodec& codec, int quality, ocl::Trip& trip,
               const OnDevice& on_device, const std::function<void(std::size_t, const BatchOutcome&)>& done,
               const TakeResults& take) {
  std::vector<std::size_t> due(items.size());
  std::iota(due.begin(), due.end(), 0);
  while (!due.empty()) due = Round(items, codec, quality, trip, done).run(due, on_device, take);
}

}  // namespace cvocl
