#ifndef TILEJIT_TEST_UNIT_REFUSAL_H
#define TILEJIT_TEST_UNIT_REFUSAL_H

#include "tilejit/Result.h"

#include <gtest/gtest.h>

namespace tilejit::test {

/// Whether `result` is an error whose message holds `words`.
template <typename T>
testing::AssertionResult isRefused(const Result<T> &result,
                                   std::string_view words) {
  if (result)
    return testing::AssertionFailure() << "it was accepted";
  return testing::AssertionResult(result.error().message.find(words) !=
                                  std::string::npos)
         << result.error().message;
}

/// The value of `result`. GoogleTest reports the exception as a failure.
template <typename T>
T unwrap(Result<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  return std::move(*result);
}

} // namespace tilejit::test

#endif // TILEJIT_TEST_UNIT_REFUSAL_H
