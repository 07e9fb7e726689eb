#ifndef TILEJIT_SUPPORT_SHAREDLIBRARY_H
#define TILEJIT_SUPPORT_SHAREDLIBRARY_H

#include "Support/Errors.h"

#include <dlfcn.h>
#include <filesystem>
#include <link.h>

namespace tilejit {

/// The library or program that holds this code.
inline std::filesystem::path findOwnFile() {
  Dl_info info{};
  link_map *map = nullptr;
  dladdr1(reinterpret_cast<void *>(&findOwnFile), &info,
          reinterpret_cast<void **>(&map), RTLD_DL_LINKMAP);
  // The program's own entry has no name.
  std::error_code error;
  return std::filesystem::canonical(
      map && *map->l_name ? map->l_name : "/proc/self/exe", error);
}

/// A driver's library. It is never unloaded, since drivers start threads.
class SharedLibrary {
public:
  static Result<SharedLibrary> open(const std::string &fileName) {
    void *handle = dlopen(fileName.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!handle)
      return makeError(ErrorCode::Unavailable, "cannot load {}", dlerror());
    return SharedLibrary(handle, fileName);
  }

  /// Sets `function`, to null if the library lacks it.
  template <typename Function>
  Status find(const char *name, Function *&function) const {
    function = reinterpret_cast<Function *>(dlsym(handle, name));
    if (!function)
      return makeError(ErrorCode::Unavailable, "{} is too old: it lacks {}",
                       fileName, name);
    return Success();
  }

private:
  SharedLibrary(void *handle, std::string fileName)
      : handle(handle), fileName(std::move(fileName)) {}
  void *handle;
  std::string fileName;
};

} // namespace tilejit

#endif // TILEJIT_SUPPORT_SHAREDLIBRARY_H
