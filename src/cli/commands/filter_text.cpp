#include "cli/commands/filter_text.hpp"

#include <algorithm>
#include <cctype>

#include "tools/json.hpp"

namespace cvocl::cli {

std::string synopsis(const Filter& filter) {
  std::string text = filter.name;
  for (const Param& param : filter.params) {
    std::string name = param.name;
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::toupper(letter); });
    text += param.required() ? ":" + name : "[:" + name + "]";
  }
  return text;
}

std::string default_text(const Param& param) {
  return param.fallback.value_or(param.required() ? "required" : "");
}

tools::Json filter_json(const Filter& filter) {
  tools::Json params = tools::Json::array();
  for (const Param& param : filter.params) {
    tools::Json json{{"name", param.name},
                     {"type", to_string(param.kind)},
                     {"help", param.help},
                     {"required", param.required()},
                     {"default", tools::or_null(param.fallback)}};
    if (param.kind == Param::Kind::choice) {
      json["choices"] = param.choices;
    } else if (param.kind != Param::Kind::text) {
      json["default"] = tools::or_null(parse_number(param.fallback.value_or("")));
      if (param.count > 1) {
        json["count"] = param.count;
        json["default"] = tools::or_null(parse_numbers(param.fallback.value_or("")));
      }
      json["min"] = param.min;
      json["max"] = param.max;
    }
    params.push_back(json);
  }
  return {{"name", filter.name},
          {"family", filter.family},
          {"help", filter.help},
          {"params", params},
          {"examples", filter.examples}};
}

}  // namespace cvocl::cli
