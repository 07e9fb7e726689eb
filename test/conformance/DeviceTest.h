// The fixture that runs a test on every device, and assertions on results.

#ifndef TILEJIT_TEST_CONFORMANCE_DEVICETEST_H
#define TILEJIT_TEST_CONFORMANCE_DEVICETEST_H

#include "tilejit/Device.h"

#include <gtest/gtest.h>

#include <functional>
#include <optional>

namespace tilejit {

/// The parameter is a device id.
class DeviceTest : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override;
  const Device &getDevice() const { return *device; }
  /// Where kernels are quick to build, and a test can afford many.
  bool isCuda() const { return GetParam().starts_with("cuda:"); }

private:
  std::optional<Device> device;
};

/// The same, on the interpreter too.
class KernelTest : public DeviceTest {};

/// Calls `body` for `usualCount` times TILEJIT_TEST_SCALE seeds. Each depends
/// only on TILEJIT_TEST_SEED and its number, so a failure recurs at any scale
/// that reaches it.
void forEachSeed(int usualCount, const std::function<void(uint64_t)> &body);

template <typename T>
testing::AssertionResult succeeds(const Result<T> &result) {
  if (result)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << result.error().message;
}

/// Whether `result` is an error of `code` whose message has all of `words`.
template <typename T>
testing::AssertionResult fails(const Result<T> &result, ErrorCode code,
                               std::initializer_list<std::string_view> words) {
  if (result)
    return testing::AssertionFailure() << "it succeeded";
  const Error &error = result.error();
  if (error.code != code)
    return testing::AssertionFailure()
           << "the code is " << int(error.code) << ": " << error.message;
  for (std::string_view word : words)
    if (error.message.find(word) == std::string::npos)
      return testing::AssertionFailure()
             << "'" << word << "' is not in: " << error.message;
  return testing::AssertionSuccess();
}

} // namespace tilejit

/// Declares `name` as the value of a Result, or fails the test.
#define ASSERT_ASSIGN(name, expression)                                        \
  auto name##OrError = (expression);                                           \
  ASSERT_TRUE(succeeds(name##OrError));                                        \
  auto &name = *name##OrError

#endif // TILEJIT_TEST_CONFORMANCE_DEVICETEST_H
