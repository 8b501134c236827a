#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/suggest.hpp"
#include "cvocl/cvocl.hpp"

namespace cvocl {
namespace {

template <class Kind>
const Kind& cell_of(const Chain::Row& row, std::string_view column, std::string_view kind) {
  for (const auto& [name, value] : row.cells) {
    if (name == column && std::holds_alternative<Kind>(value)) return std::get<Kind>(value);
  }
  std::vector<std::string> choices;
  for (const auto& [name, value] : row.cells) {
    if (std::holds_alternative<Kind>(value)) choices.push_back(name);
  }
  throw UsageError(fmt::format("the row has no {} \"{}\"; it has {}{}", kind, column,
                               choices.empty() ? "none" : fmt::format("{}", fmt::join(choices, ", ")),
                               did_you_mean(column, choices)));
}

}  // namespace

double Chain::Row::number(std::string_view column) const {
  return cell_of<double>(*this, column, "number");
}

const std::string& Chain::Row::text(std::string_view column) const {
  return cell_of<std::string>(*this, column, "text");
}

}  // namespace cvocl
