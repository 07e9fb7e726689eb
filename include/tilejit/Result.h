// Errors as values. Short of running out of host memory, no tilejit function
// throws, aborts or prints.

#ifndef TILEJIT_RESULT_H
#define TILEJIT_RESULT_H

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#define TILEJIT_API __attribute__((visibility("default")))

namespace tilejit {

enum class ErrorCode : uint8_t {
  /// An operand, option or file is wrong.
  InvalidArgument,
  /// The kernel's source does not compile; the message has the line.
  InvalidKernel,
  /// The request is sound, but beyond this device or a stated limit.
  Unsupported,
  /// A driver or device is missing.
  Unavailable,
  OutOfMemory,
  /// A driver call failed; the message has its name and result.
  DriverFailure,
  /// A fault in tilejit itself.
  Internal,
};

struct Error {
  ErrorCode code;
  std::string message;
};

/// A value, or the reason that there is none. Test it before using the value.
template <typename T>
class [[nodiscard]] Result {
public:
  template <typename U = T>
    requires std::is_convertible_v<U &&, T>
  Result(U &&value) : state(std::in_place_index<0>, std::forward<U>(value)) {}
  Result(Error error) : state(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state.index() == 0; }
  const Error &error() const { return *std::get_if<1>(&state); }

  T &operator*() { return *operator->(); }
  const T &operator*() const { return *operator->(); }
  T *operator->() { return std::get_if<0>(&state); }
  const T *operator->() const { return std::get_if<0>(&state); }

private:
  std::variant<T, Error> state;
};

struct Success {};
using Status = Result<Success>;

} // namespace tilejit

#endif // TILEJIT_RESULT_H
