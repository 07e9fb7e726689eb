// Making and passing on errors, in the rooms that hold no IR.

#ifndef TILEJIT_SUPPORT_ERRORS_H
#define TILEJIT_SUPPORT_ERRORS_H

#include "tilejit/Result.h"

#include <fmt/core.h>

namespace tilejit {

template <typename... Args>
Error makeError(ErrorCode code, fmt::format_string<Args...> format,
                Args &&...args) {
  return {code, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error invalidArgument(fmt::format_string<Args...> format, Args &&...args) {
  return makeError(ErrorCode::InvalidArgument, format,
                   std::forward<Args>(args)...);
}

} // namespace tilejit

/// Returns the error of a Result, if it has one.
#define TILEJIT_TRY(expression)                                                \
  do {                                                                         \
    if (const auto &tried = (expression); !tried)                              \
      return tried.error();                                                    \
  } while (false)

/// Declares `name` as the value of a Result, or returns its error.
#define TILEJIT_ASSIGN(name, expression)                                       \
  auto name##OrError = (expression);                                           \
  if (!name##OrError)                                                          \
    return name##OrError.error();                                              \
  auto &name = *name##OrError

#endif // TILEJIT_SUPPORT_ERRORS_H
