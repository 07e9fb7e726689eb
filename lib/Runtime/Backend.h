// What the dispatcher needs of a driver.

#ifndef TILEJIT_RUNTIME_BACKEND_H
#define TILEJIT_RUNTIME_BACKEND_H

#include "Artifact/Artifact.h"

namespace tilejit {

/// One entry point's launch on one sub-device.
struct Launch {
  size_t entry = 0;
  size_t subDevice = 0;
  Queue queue = nullptr;
  /// Enough for one work tile each: positive, below 2^31 and a multiple of the
  /// cluster size. A persistent entry gets no more than its waves.
  uint32_t workgroups = 0;
  /// One for each of the entry's arguments, the value in its low bytes. Those
  /// of tensor maps are unset, and the backend makes them from `views`.
  std::span<const uint64_t> values;
  /// The width in bytes of each value.
  std::span<const uint8_t> widths;
  /// By parameter; those of scalars are unset.
  std::span<const View> views;
  int rowStep = 0;
};

/// An artifact's module, loaded on every sub-device of a backend.
class LoadedModule {
public:
  virtual ~LoadedModule() = default;
  /// Runs after all that is already in the queue, and before all that is added
  /// later. Safe from any thread; does not allocate or wait.
  virtual Status launch(const Launch &launch) const = 0;
  /// The most workgroups that a persistent entry gets on a sub-device, or 0.
  virtual int64_t getMostWorkgroups(size_t /*entry*/) const { return 0; }

  /// What the driver made of the module, unless the artifact brought it.
  std::string newNative;
};

/// An open device. It outlives its modules and memory, and any thread may
/// call it.
class Backend {
public:
  virtual ~Backend() = default;
  virtual const DeviceDescription &getDescription() const = 0;
  /// One for each sub-device in the description, or one if it has none.
  virtual std::span<const Queue> getQueues() const = 0;
  virtual Status synchronize() = 0;
  /// Makes all that is added later to any of these queues run after all that is
  /// already in any of them. Does not allocate or wait. A backend with one
  /// queue has nothing to do.
  virtual Status join() { return Success(); }

  /// All that native code depends on, but the module; empty if it has none.
  virtual std::string getNativeKey() const { return {}; }
  /// `artifact` outlives the result. Native code that the driver refuses is
  /// made again.
  virtual Result<std::unique_ptr<LoadedModule>>
  load(const Artifact &artifact) = 0;

  /// A positive number of bytes, aligned to 64, that all sub-devices can use.
  virtual Result<void *> allocate(size_t byteCount) = 0;
  /// Waits for the backend's own queues first.
  virtual void free(void *memory) = 0;
  /// Copies between the host and the device, either way, after the work in the
  /// backend's own queues. Returns when it is done.
  virtual Status copy(void *destination, const void *source,
                      size_t byteCount) = 0;
};

} // namespace tilejit

#endif // TILEJIT_RUNTIME_BACKEND_H
