#pragma once

#include <nlohmann/json_fwd.hpp>

#include "jobs/files/file_job.hpp"

namespace cvocl::cli {

/// The numbers of a whole job.
class Totals {
 public:
  void add(const std::vector<PlacedRow>& rows);
  void add(const Totals& other);
  /// "rows" and each column. With `each`, the columns are in a list "each" with one entry for each
  /// combination of the keys. Where frames are measured too, projections have the same under "projected".
  [[nodiscard]] nlohmann::ordered_json json() const;

 private:
  struct Pool {
    std::string name;
    Column::Total total = Column::Total::none;
    long double weight = 0;
    /// The mean so far, or the extreme.
    long double value = 0;
    /// The sum of the squared distances from that mean.
    long double squares = 0;

    void add(const Pool& other);
  };
  struct Group {
    Fields keys;
    bool is_projected = false;
    std::size_t rows = 0;
    std::vector<Pool> pools;
  };

  void add(const Group& other);
  [[nodiscard]] nlohmann::ordered_json json_of(bool projected) const;

  std::vector<Group> groups_;
};

}  // namespace cvocl::cli
