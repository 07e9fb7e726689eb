// What every C entry point shares: its handles, its checks, and its guard.

#ifndef TILEJIT_CAPI_BORDER_H
#define TILEJIT_CAPI_BORDER_H

#include "Support/Errors.h"
#include "tilejit/Attention.h"
#include "tilejit/Cache.h"
#include "tilejit/Gemm.h"
#include "tilejit/Grouped.h"
#include "tilejit/Linear.h"
#include "tilejit/Scaled.h"
#include "tilejit/tilejit.h"

#include <algorithm>

#define TILEJIT_HANDLE(name, Type)                                             \
  struct tilejit_##name {                                                      \
    tilejit::Type value;                                                       \
  };
TILEJIT_HANDLE(append, Append)
TILEJIT_HANDLE(buffer, Buffer)
TILEJIT_HANDLE(bundle, Bundle)
TILEJIT_HANDLE(decode, Decode)
TILEJIT_HANDLE(prefill, Prefill)
TILEJIT_HANDLE(device, Device)
TILEJIT_HANDLE(error, Error)
TILEJIT_HANDLE(gemm, Gemm)
TILEJIT_HANDLE(grouped, GroupedGemm)
TILEJIT_HANDLE(kernel, Kernel)
TILEJIT_HANDLE(linear, Linear)
TILEJIT_HANDLE(scaled, ScaledGemm)
#undef TILEJIT_HANDLE

namespace tilejit::c {

/// It takes no memory to report, and is never freed.
tilejit_error *getOutOfMemory();

/// Runs `body`, which gives a Status, unless one of `required` is null or a
/// struct of an unknown size. No exception leaves it.
template <typename Body, typename... Pointers>
tilejit_error *guard(Body body, const Pointers *...required) noexcept {
  auto isSized = []<typename T>(const T *pointer) {
    if constexpr (requires { pointer->struct_size; })
      return pointer->struct_size == sizeof(T);
    return true;
  };
  try {
    Status status =
        !(required && ...)
            ? invalidArgument("a pointer that is required is null")
        : !(isSized(required) && ...)
            ? invalidArgument(
                  "a struct_size is not that of this version's struct")
            : body();
    return status ? nullptr : new tilejit_error{status.error()};
  } catch (...) {
    // The standard library throws only for want of memory or threads.
    return getOutOfMemory();
  }
}

template <typename Handle, typename T>
Status give(Result<T> made, Handle **handle) {
  TILEJIT_TRY(made);
  *handle = new Handle{std::move(*made)};
  return Success();
}

/// The C++ checks refuse a value that is out of range, so it must stay so.
template <typename Enum>
Enum toEnum(int32_t value) {
  return static_cast<Enum>(std::min<uint32_t>(value, UINT8_MAX));
}

template <typename T>
Result<std::span<T>> toSpan(T *items, size_t count) {
  if (count > 0 && !items)
    return invalidArgument("an array of {} items is null", count);
  return std::span(items, count);
}

} // namespace tilejit::c

#endif // TILEJIT_CAPI_BORDER_H
