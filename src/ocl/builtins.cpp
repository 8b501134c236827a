#include "ocl/builtins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <unordered_set>
#include <vector>

namespace cvocl::ocl {
namespace {

/// Functions with the same overloads. The first three members are lists of words, and width 1 is the scalar.
struct BuiltinFamily {
  std::string_view names;
  std::string_view types;
  std::string_view widths;
  /// Ended by semicolons. @ is the function, T the type, and S its scalar. I and U are the signed and
  /// unsigned integers of its size, W the type of twice its size, R the result of comparing it, and N its
  /// width.
  std::string_view forms;
  std::string_view attribute = "const";
};

constexpr std::string_view kRealTypes = "float double";
constexpr std::string_view kIntegerTypes = "char uchar short ushort int uint long ulong";
constexpr std::string_view kNumberTypes = "char uchar short ushort int uint long ulong float double";
constexpr std::string_view kAllWidths = "1 2 3 4 8 16";

// From the tables in section 6.12 of the OpenCL 1.2 specification.
constexpr auto kBuiltinFamilies = std::to_array<BuiltinFamily>({
    {"get_global_id get_global_size get_global_offset get_group_id get_local_id get_local_size "
     "get_num_groups",
     "uint", "1", "size_t @(T);"},
    {"barrier", "uint", "1", "void @(T);", "convergent"},
    {"mem_fence", "uint", "1", "void @(T);", ""},
    {"acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi degrees erf erfc exp "
     "exp2 "
     "exp10 expm1 fabs floor lgamma log log2 log10 log1p logb radians rint round rsqrt sign sin sinh sinpi "
     "sqrt "
     "tan tanh tanpi tgamma trunc",
     kRealTypes, kAllWidths, "T @(T);"},
    {"atan2 atan2pi copysign fdim fmod hypot maxmag minmag nextafter pow powr remainder", kRealTypes,
     kAllWidths, "T @(T,T);"},
    {"fma mad", kRealTypes, kAllWidths, "T @(T,T,T);"},
    {"fmax fmin", kRealTypes, kAllWidths, "T @(T,T);T @(T,S);"},
    {"mix", kRealTypes, kAllWidths, "T @(T,T,T);T @(T,T,S);"},
    {"step", kRealTypes, kAllWidths, "T @(T,T);T @(S,T);"},
    {"smoothstep", kRealTypes, kAllWidths, "T @(T,T,T);T @(S,S,T);"},
    {"ldexp", kRealTypes, kAllWidths, "T @(T,intN);T @(T,int);"},
    {"pown rootn", kRealTypes, kAllWidths, "T @(T,intN);"},
    {"ilogb", kRealTypes, kAllWidths, "intN @(T);"},
    {"fract modf sincos", kRealTypes, kAllWidths, "T @(T,global T*);T @(T,local T*);T @(T,private T*);", ""},
    {"isfinite isinf isnan isnormal signbit", kRealTypes, kAllWidths, "R @(T);"},
    {"isequal isnotequal isgreater isgreaterequal isless islessequal", kRealTypes, kAllWidths, "R @(T,T);"},
    {"native_cos native_exp native_exp2 native_exp10 native_log native_log2 native_log10 native_recip "
     "native_rsqrt native_sin native_sqrt native_tan",
     "float", kAllWidths, "T @(T);"},
    {"native_divide native_powr", "float", kAllWidths, "T @(T,T);"},
    {"dot distance", kRealTypes, "1 2 3 4", "S @(T,T);"},
    {"length", kRealTypes, "1 2 3 4", "S @(T);"},
    {"normalize", kRealTypes, "1 2 3 4", "T @(T);"},
    {"cross", kRealTypes, "3 4", "T @(T,T);"},
    {"abs", kIntegerTypes, kAllWidths, "U @(T);"},
    {"abs_diff", kIntegerTypes, kAllWidths, "U @(T,T);"},
    {"clz popcount", kIntegerTypes, kAllWidths, "T @(T);"},
    {"add_sat hadd mul_hi rhadd rotate sub_sat", kIntegerTypes, kAllWidths, "T @(T,T);"},
    {"mad_hi mad_sat", kIntegerTypes, kAllWidths, "T @(T,T,T);"},
    {"mul24", "int uint", kAllWidths, "T @(T,T);"},
    {"mad24", "int uint", kAllWidths, "T @(T,T,T);"},
    {"upsample", "char uchar short ushort int uint", kAllWidths, "W @(T,U);"},
    {"all any", "char short int long", kAllWidths, "int @(T);"},
    {"max min", kNumberTypes, kAllWidths, "T @(T,T);T @(T,S);"},
    {"clamp", kNumberTypes, kAllWidths, "T @(T,T,T);T @(T,S,S);"},
    {"bitselect", kNumberTypes, kAllWidths, "T @(T,T,T);"},
    {"select", kNumberTypes, kAllWidths, "T @(T,T,I);T @(T,T,U);"},
    {"shuffle", kNumberTypes, "2 4 8 16", "T @(S2,U);T @(S4,U);T @(S8,U);T @(S16,U);"},
    {"shuffle2", kNumberTypes, "2 4 8 16", "T @(S2,S2,U);T @(S4,S4,U);T @(S8,S8,U);T @(S16,S16,U);"},
    {"atomic_add atomic_and atomic_max atomic_min atomic_or atomic_sub atomic_xor", "int uint", "1",
     "T @(volatile global T*,T);T @(volatile local T*,T);", ""},
    {"atomic_xchg", "int uint float", "1", "T @(volatile global T*,T);T @(volatile local T*,T);", ""},
    {"atomic_dec atomic_inc", "int uint", "1", "T @(volatile global T*);T @(volatile local T*);", ""},
    {"atomic_cmpxchg", "int uint", "1", "T @(volatile global T*,T,T);T @(volatile local T*,T,T);", ""},
});

constexpr BuiltinFamily kVectorLoads{"vload", kNumberTypes, "2 3 4 8 16",
                                     "T @(size_t,const global S*);T @(size_t,const local S*);T "
                                     "@(size_t,constant S*);T @(size_t,const private S*);",
                                     "pure"};
constexpr BuiltinFamily kVectorStores{
    "vstore", kNumberTypes, "2 3 4 8 16",
    "void @(T,size_t,global S*);void @(T,size_t,local S*);void @(T,size_t,private S*);", ""};

std::vector<std::string_view> items_of(std::string_view list, char separator = ' ') {
  std::vector<std::string_view> items;
  for (std::size_t at = 0; at < list.size(); at += items.back().size() + 1)
    items.push_back(list.substr(at, list.find(separator, at) - at));
  return items;
}

/// But for those in // comments, which would only add declarations.
std::unordered_set<std::string_view> identifiers_in(std::string_view source) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::unordered_set<std::string_view> found;
  for (std::string_view line : items_of(source, '\n')) {
    line = line.substr(0, line.find("//"));
    for (const auto* at = line.begin(); (at = std::find_if(at, line.end(), is_letter)) != line.end();) {
      const auto* end = std::find_if_not(at, line.end(), is_letter);
      found.emplace(at, end);
      at = end;
    }
  }
  return found;
}

std::string_view suffix_of_width(std::string_view width) {
  return width == "1" ? "" : width;
}

/// What a capital of BuiltinFamily::forms stands for.
std::string type_for(char letter, std::string_view scalar, std::string_view width) {
  std::string n(suffix_of_width(width));
  const std::string sign = scalar.starts_with('u') ? "u" : "";
  const std::string integer(scalar == "float"    ? "int"
                            : scalar == "double" ? "long"
                                                 : scalar.substr(sign.size()));
  switch (letter) {
    case 'S':
      return std::string(scalar);
    case 'I':
      return integer + n;
    case 'U':
      return "u" + integer + n;
    case 'W':
      return sign + (integer == "char" ? "short" : integer == "short" ? "int" : "long") + n;
    case 'R':
      return n.empty() ? "int" : integer + n;
    case 'N':
      return n;
    default:
      return std::string(scalar) + n;
  }
}

class BuiltinDeclarations {
 public:
  explicit BuiltinDeclarations(std::string_view source) : named_(identifiers_in(source)) {}

  std::string write() && {
    // With it, a call could pass a half to a function that lacks the overload.
    if (named_.contains("cl_khr_fp16") || named_.contains("include")) return "";
    for (const BuiltinFamily& family : kBuiltinFamilies) {
      for (const std::string_view name : items_of(family.names)) {
        if (named_.contains(name)) declare(name, family, family.widths);
      }
    }
    // Macros paste the names of these together, so a stem counts for every width.
    for (const BuiltinFamily& family : {kVectorLoads, kVectorStores}) {
      for (const std::string_view width : items_of(family.widths)) {
        const std::string name = fmt::format("{}{}", family.names, width);
        if (named_.contains(name) || named_.contains(family.names)) declare(name, family, width);
      }
    }
    for (const std::string_view type : items_of(kNumberTypes)) declare_conversions_to(type);
    return std::move(text_) + "#line 1\n";
  }

 private:
  void declare_conversions_to(std::string_view type) {
    const bool is_pasted = named_.contains("convert_") || named_.contains(fmt::format("convert_{}", type));
    const bool saturates = type != "float" && type != "double";
    for (const std::string_view mode :
         {"", "_rte", "_rtz", "_rtp", "_rtn", "_sat", "_sat_rte", "_sat_rtz", "_sat_rtp", "_sat_rtn"}) {
      if (mode.starts_with("_sat") && !saturates) continue;
      for (const std::string_view width : items_of(kAllWidths)) {
        const std::string result = type_for('T', type, width);
        const std::string name = fmt::format("convert_{}{}", result, mode);
        if (named_.contains(name) || (is_pasted && (mode.empty() || named_.contains(mode))))
          declare(name, {.types = kNumberTypes, .forms = result + " @(T);"}, width);
      }
    }
  }

  void declare(std::string_view name, const BuiltinFamily& family, std::string_view widths) {
    for (const std::string_view type : items_of(family.types)) {
      for (const std::string_view width : items_of(widths)) {
        for (const char letter : family.forms) {
          if (letter == '@') {
            text_.append("__attribute__((overloadable,").append(family.attribute).append("))").append(name);
          } else if (std::isupper(letter) != 0) {
            text_ += type_for(letter, type, width);
          } else {
            text_ += letter;
          }
        }
      }
    }
    text_ += '\n';
  }

  std::unordered_set<std::string_view> named_;
  std::string text_;
};

}  // namespace

std::string builtin_declarations(std::string_view source) {
  return BuiltinDeclarations(source).write();
}

}  // namespace cvocl::ocl
