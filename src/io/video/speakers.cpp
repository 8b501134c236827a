#include "io/video/speakers.hpp"

#include <bit>

namespace cvocl::video {

Speakers speakers_for(const AVCodec& codec, Speakers from) {
  constexpr std::uint64_t kSides = AV_CH_SIDE_LEFT | AV_CH_SIDE_RIGHT;
  constexpr std::uint64_t kBacks = AV_CH_BACK_LEFT | AV_CH_BACK_RIGHT;
  std::vector<std::uint64_t> choices{AV_CH_LAYOUT_MONO, AV_CH_LAYOUT_STEREO};
  if (codec.id == AV_CODEC_ID_OPUS || codec.id == AV_CODEC_ID_VORBIS || codec.id == AV_CODEC_ID_AAC) {
    const std::uint64_t four = codec.id == AV_CODEC_ID_AAC ? AV_CH_LAYOUT_4POINT0 : AV_CH_LAYOUT_QUAD;
    choices.insert(choices.end(),
                   {AV_CH_LAYOUT_SURROUND, four, AV_CH_LAYOUT_5POINT0_BACK, AV_CH_LAYOUT_5POINT1_BACK});
    if (codec.id != AV_CODEC_ID_AAC) choices.push_back(AV_CH_LAYOUT_6POINT1);
    choices.push_back(AV_CH_LAYOUT_7POINT1);
  } else if (codec.id == AV_CODEC_ID_FLAC) {
    return from;
  }
  const std::uint64_t wanted = from.mask;
  // One pair of surround speakers goes by either name.
  const bool has_one_pair = (wanted & (kSides | kBacks)) == kSides || (wanted & (kSides | kBacks)) == kBacks;
  for (const std::uint64_t choice : choices) {
    const std::uint64_t needed =
        has_one_pair && (choice & (kSides | kBacks)) != 0 ? wanted & ~(kSides | kBacks) : wanted;
    if (std::popcount(choice) < from.count || (needed & ~choice) != 0) continue;
    return {std::popcount(choice), choice};
  }
  if (wanted == 0 && codec.id == AV_CODEC_ID_OPUS) return from;
  // What has no place is mixed into its neighbours.
  return {std::popcount(choices.back()), choices.back()};
}

}  // namespace cvocl::video
