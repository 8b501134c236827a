#pragma once

// Stretches of a user's code, taken apart just far enough to see how a kernel uses its arguments.

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/words.hpp"
#include "filters/user/kernel_text.hpp"

namespace cvocl::user {

using Code = std::span<const KernelText::Word>;

/// Empty outside the code, so that an index may wrap below zero.
std::string_view word_at(Code code, std::size_t at);

bool has_any(Code code, std::initializer_list<std::string_view> words);

/// Whether = stands there.
bool assigns(Code code, std::size_t at);
/// Whether +=, >>=, ++ or the like starts there.
bool updates(Code code, std::size_t at);

/// What follows `before`, up to a bracket that closes no later one, or a symbol of `stops` outside brackets.
Code code_after(Code code, std::size_t before, std::string_view stops = "");

/// Cuts at each symbol of `separators` that is outside brackets.
std::vector<Code> parts_of(Code code, std::string_view separators);

/// Without the parentheses around all of it.
Code unwrapped(Code code);

/// The value of whole numbers joined by + - * / and parentheses, if it is within a million.
std::optional<int> constant_value(Code code);

}  // namespace cvocl::user
