// Calling NVIDIA's libraries with none of their headers.

#ifndef TILEJIT_TIMING_FOREIGNFUNCTION_H
#define TILEJIT_TIMING_FOREIGNFUNCTION_H

#include "Support/SharedLibrary.h"

#include <functional>
#include <memory>

namespace tilejit {

/// Gives the name of a library's result code.
using ResultNamer = std::function<const char *(int)>;

/// A C function that returns 0 on success. Handles are `void *`, and
/// enumerations `int`.
template <typename... Args>
struct ForeignFunction {
  const char *name;
  int (*pointer)(Args...) = nullptr;
  ResultNamer getResultName;

  Status operator()(Args... args) const {
    if (int result = pointer(args...))
      return makeError(ErrorCode::DriverFailure, "{} failed with {}", name,
                       getResultName(result));
    return Success();
  }
};

/// Finds each of `functions`, until one is missing.
template <typename... Functions>
Status findFunctions(const SharedLibrary &library, const ResultNamer &namer,
                     Functions &...functions) {
  ((functions.getResultName = namer), ...);
  Status status = Success();
  (... && (status = library.find(functions.name, functions.pointer)));
  return status;
}

/// Owns an object of such a library.
using Handle = std::shared_ptr<void>;

/// For the functions that return a new object through their first argument.
template <typename Create, typename... Args>
Result<Handle> createHandle(const ForeignFunction<void *> &destroy,
                            const Create &create, Args... args) {
  void *object = nullptr;
  TILEJIT_TRY(create(&object, args...));
  return Handle(object, destroy.pointer);
}

} // namespace tilejit

#endif // TILEJIT_TIMING_FOREIGNFUNCTION_H
