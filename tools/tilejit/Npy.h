// NumPy's .npy files.

#ifndef TILEJIT_TOOLS_NPY_H
#define TILEJIT_TOOLS_NPY_H

#include "Array.h"

#include <optional>

namespace tilejit {

/// Reads header versions 1 to 3, in either storage order and byte order.
/// ml_dtypes saves its types as untyped bytes: two are taken as bf16, and one
/// as `oneByteType`. Unsigned integers are read as signed, if all of them fit.
Result<Array> readNpy(const std::string &path,
                      std::optional<DataType> oneByteType = std::nullopt);

/// What goes before the array's bytes in a file.
std::string formatNpyHeader(const Array &array);

} // namespace tilejit

#endif // TILEJIT_TOOLS_NPY_H
