#pragma once

#include <functional>

#include "runtime/section_run.hpp"

namespace cvocl {

class SideThread;

/// Decodes an area of an image. Areas come from the top down, one at a time, on any thread.
using RowSource = std::function<void(cv::Rect area, cv::Mat& pixels)>;
/// Takes all an image's rows in the same way.
using RowSink = std::function<void(const cv::Mat& rows)>;
/// Told before each piece how many rows at the top of the first input are no longer needed.
using RowsDone = std::function<void(int rows)>;

/// One pass of a graph's sections over its images. The graph and the site must outlive it.
class Sweep {
 public:
  /// `executor` is that of a graph's one section, from an earlier frame.
  Sweep(const Graph& graph, std::span<const Section> sections, const Site& site, FrameTime time,
        RowsDone rows_done, std::shared_ptr<Executor> executor = nullptr);

  /// Takes one section after the other over whole images, so that only one has memory on the device.
  /// `section_done` may keep its executor.
  void run_in_memory(Ports& ports, const std::function<void(SectionRun&)>& section_done);
  /// Takes all sections down together, so that each image is only a window of rows. The source stands for the
  /// first input, and there is a sink, which may be empty, for each output.
  void run_streamed(Ports& ports, const RowSource& source, std::span<const RowSink> sinks,
                    const std::function<void(SectionRun&)>& section_done);

  [[nodiscard]] int most_pieces() const { return most_pieces_; }

 private:
  struct Outlet {
    Value value = 0;
    const RowSink* sink = nullptr;
    int rows_taken = 0;
  };

  /// Whether the images between the sections are laid out for the device to map.
  [[nodiscard]] bool in_frames() const;
  void open_inputs(const Ports& ports, std::size_t first);
  /// The rows of an image that each piece that is left will read, and each outlet take.
  [[nodiscard]] std::vector<cv::Range> rows_wanted(Value value) const;
  [[nodiscard]] int first_needed(Value value) const;
  [[nodiscard]] bool is_read_whole(Value value) const;
  [[nodiscard]] std::vector<cv::Rect> areas_to_read() const;
  void run_piece(SectionRun& run, Tallies& tallies, const std::function<void(SectionRun&)>& section_done);
  void feed_outlets(std::span<SideThread> threads);

  const Graph& graph_;
  const Site& site_;
  FrameTime time_;
  RowsDone rows_done_;
  std::vector<SectionRun> runs_;
  Windows windows_;
  std::vector<Outlet> outlets_;
  int most_pieces_ = 1;
};

}  // namespace cvocl
