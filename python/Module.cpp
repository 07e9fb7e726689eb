// The extension module. It prepares for each new shape, and launches. The GIL
// guards its state.

#include "Arguments.h"
#include "Operations.h"
#include "Support/Errors.h"
#include "tilejit/Cache.h"

#include <unordered_map>

using namespace tilejit;
using namespace tilejit::python;

namespace {

struct Launcher {
  Operation operation;
  /// Empty for the usual one.
  std::string device;
  std::unordered_map<std::string, std::shared_ptr<const Prepared>> prepared;
};

/// Never destroyed, since drivers may shut down first. No kernel is unloaded,
/// since a captured graph may still launch it.
struct State {
  std::map<std::string, Device> devices;
  CacheOptions cache{.maxLoadedKernels = SIZE_MAX};
  PyObject *error = nullptr;
};

} // namespace

static State &getState() {
  static auto &state = *new State;
  return state;
}

static auto withoutGil(auto body) {
  std::unique_ptr<PyThreadState, void (*)(PyThreadState *)> thread(
      PyEval_SaveThread(), PyEval_RestoreThread);
  return body();
}

static Result<Device> openOnce(const std::string &id) {
  std::map<std::string, Device> &devices = getState().devices;
  if (!devices.contains(id)) {
    TILEJIT_ASSIGN(device, Device::open(id));
    devices.emplace(id, device);
  }
  return devices.at(id).withCache(getState().cache);
}

static Result<Device> chooseDevice(const std::string &id, dlpack::Place place) {
  if (place.kind == dlpack::kCuda) {
    std::string card = fmt::format("cuda:{}", place.number);
    if (!id.empty() && id != card && !id.starts_with(card + "/"))
      return invalidArgument("the arrays are on {}, not on {}", card, id);
    return openOnce(id.empty() ? card : id);
  }
  if (place.kind != dlpack::kCpu)
    return invalidArgument("expected arrays on CUDA or on the host");
  Result<Device> device = openOnce(id.empty() ? "ze:0" : id);
  if (device && !device->getDescription().takesHostMemory)
    device = invalidArgument("{} cannot use arrays in the host's memory", id);
  return device || !id.empty() ? device : openOnce("reference");
}

/// All that preparing depends on.
static std::string getKey(const Arguments &arguments) {
  constexpr size_t kAlignBytes = 64;
  std::string key;
  key.reserve(512);
  auto add = [&](const auto *items, size_t count = 1) {
    key.append(reinterpret_cast<const char *>(items), count * sizeof *items);
  };
  add(&arguments.place);
  for (const Argument &argument : arguments.values) {
    key += static_cast<char>(argument.index());
    if (const auto *view = std::get_if<View>(&argument)) {
      key += {static_cast<char>(view->type), static_cast<char>(view->rank),
              static_cast<char>(reinterpret_cast<uintptr_t>(view->data) %
                                kAlignBytes)};
      add(view->shape.data(), view->rank);
      add(view->strides.data(), view->rank);
    } else {
      const auto *real = std::get_if<double>(&argument);
      key += (real ? *real == 0 : std::get<int64_t>(argument) == 0) ? '0' : '1';
    }
  }
  return key;
}

static Result<std::shared_ptr<const Prepared>>
prepare(Launcher &launcher, const Arguments &arguments) {
  constexpr size_t kMostShapes = 4096;
  std::string key = getKey(arguments);
  if (auto found = launcher.prepared.find(key);
      found != launcher.prepared.end())
    return found->second;
  TILEJIT_ASSIGN(device, chooseDevice(launcher.device, arguments.place));
  TILEJIT_ASSIGN(made, withoutGil([&] {
                   return launcher.operation.prepare(device, arguments.values);
                 }));
  if (launcher.prepared.size() == kMostShapes)
    launcher.prepared.clear();
  return launcher.prepared[key] = std::make_shared<Prepared>(std::move(made));
}

static Status runOnHost(const Prepared &prepared, const Arguments &arguments) {
  TILEJIT_ASSIGN(workspace, prepared.device.allocate(prepared.workspaceBytes));
  Status launched = prepared.launch(arguments.values,
                                    {{}, workspace.data(), workspace.size()});
  Status done = prepared.device.synchronize();
  return launched ? done : launched;
}

static Result<Arguments> borrow(std::span<PyObject *const> objects) {
  if (objects.size() > kMaxParameters)
    return invalidArgument("a kernel takes at most {} arguments",
                           kMaxParameters);
  Arguments arguments;
  arguments.values.reserve(objects.size());
  for (PyObject *object : objects)
    if (Status added = arguments.add(object); !added)
      return invalidArgument("argument {}: {}", arguments.values.size() + 1,
                             added.error().message);
  return arguments;
}

static Status run(Launcher &launcher, std::span<PyObject *const> objects) {
  TILEJIT_ASSIGN(arguments, borrow(objects));
  TILEJIT_ASSIGN(prepared, prepare(launcher, arguments));
  if (uint64_t refused = prepared->written & arguments.readOnly)
    return invalidArgument("argument {} is written, but is read-only",
                           std::countr_zero(refused) + 1);
  if (arguments.place.kind == dlpack::kCpu)
    return withoutGil([&] { return runOnHost(*prepared, arguments); });

  LaunchResources resources{{&arguments.stream, 1}};
  if (prepared->workspaceBytes == 0)
    return prepared->launch(arguments.values, resources);
  // The framework's allocator knows of its streams and of graph capture.
  TILEJIT_ASSIGN(array, callFramework("allocate", arguments.first,
                                      prepared->workspaceBytes));
  Arguments workspace;
  TILEJIT_TRY(workspace.add(array.get()));
  resources.workspace = std::get<View>(workspace.values.front()).data;
  resources.workspaceBytes = prepared->workspaceBytes;
  return prepared->launch(arguments.values, resources);
}

/// Gives None, or raises.
static PyObject *guard(auto body) {
  try {
    Status status = body();
    if (status)
      Py_RETURN_NONE;
    if (!PyErr_Occurred())
      PyErr_SetString(getState().error, status.error().message.c_str());
    return nullptr;
  } catch (...) {
    return PyErr_NoMemory();
  }
}

static Launcher *getLauncher(PyObject *capsule) {
  return static_cast<Launcher *>(PyCapsule_GetPointer(capsule, "tilejit"));
}

/// Python casts the function back, as METH_FASTCALL tells it to.
static PyMethodDef define(const char *name,
                          PyObject *(*function)(PyObject *, PyObject *const *,
                                                Py_ssize_t)) {
  return {name,
          reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function)),
          METH_FASTCALL};
}

static PyObject *call(PyObject *capsule, PyObject *const *objects,
                      Py_ssize_t count) {
  return guard([&] {
    return run(*getLauncher(capsule), {objects, static_cast<size_t>(count)});
  });
}

static Result<std::vector<std::string>> getStrings(PyObject *const *objects,
                                                   Py_ssize_t count) {
  std::vector<std::string> strings;
  for (PyObject *object : std::span(objects, count)) {
    Py_ssize_t size = 0;
    const char *text = PyUnicode_AsUTF8AndSize(object, &size);
    if (!text)
      return getRaised();
    strings.emplace_back(text, size);
  }
  return strings;
}

/// (kind, device, choices, text, file name, name, parameter, value, ...)
static PyObject *make(PyObject *, PyObject *const *objects, Py_ssize_t count) {
  constexpr size_t kFixed = 6;
  static PyMethodDef method = define("launch", call);
  Object capsule;
  Object done(guard([&]() -> Status {
    TILEJIT_ASSIGN(words, getStrings(objects, count));
    words.resize(std::max(words.size(), kFixed));
    Operation operation{words[0], words[2], {words[3], words[4], {}, words[5]}};
    for (size_t index = kFixed; index + 1 < words.size(); index += 2)
      operation.source.parameters[words[index]] = words[index + 1];
    capsule.reset(
        PyCapsule_New(new Launcher{operation, words[1]}, "tilejit",
                      [](PyObject *own) { delete getLauncher(own); }));
    return capsule ? Status(Success()) : getRaised();
  }));
  return done ? PyCFunction_New(&method, capsule.get()) : nullptr;
}

/// (whether it may compile, as "yes" or "no"; the folder, or "-"; the tuning
/// mode; bundle, ...)
static PyObject *configure(PyObject *, PyObject *const *objects,
                           Py_ssize_t count) {
  return guard([&]() -> Status {
    TILEJIT_ASSIGN(words, getStrings(objects, count));
    CacheOptions cache{.maxLoadedKernels = SIZE_MAX,
                       .mayCompile = words.at(0) == "yes"};
    if (words.at(1) != "-")
      cache.folder = words[1];
    TILEJIT_ASSIGN(mode, parseTuningMode(words.at(2)));
    cache.tuning.mode = mode;
    for (const std::string &path : std::span(words).subspan(3)) {
      TILEJIT_ASSIGN(bundle, Bundle::read(path));
      cache.bundles.push_back(std::move(bundle));
    }
    getState().cache = std::move(cache);
    return Success();
  });
}

/// (format, the arguments of packWeights...) gives the packed shapes. That of
/// an order that is not needed is (0,).
static PyObject *packArrays(PyObject *, PyObject *const *objects,
                            Py_ssize_t count) {
  PackedWeights shapes;
  Object done(guard([&]() -> Status {
    TILEJIT_ASSIGN(words, getStrings(objects, std::min<Py_ssize_t>(count, 1)));
    std::string format = words.at(0);
    TILEJIT_ASSIGN(arguments, borrow(std::span(objects, count).subspan(1)));
    if (arguments.place.kind != dlpack::kCpu)
      return invalidArgument("weights are packed in the host's memory");
    TILEJIT_ASSIGN(packed, withoutGil([&] {
                     return packWeights(format, arguments.values);
                   }));
    shapes = packed;
    return Success();
  }));
  const auto &[words, groups, order] = shapes;
  return done ? Py_BuildValue("(lll)(ll)(l)", words.shape[0], words.shape[1],
                              words.shape[2], groups.shape[0], groups.shape[1],
                              order ? order->shape[0] : 0)
              : nullptr;
}

static PyObject *countCompiles(PyObject *, PyObject *const *, Py_ssize_t) {
  int64_t count = 0;
  for (const auto &[id, device] : getState().devices)
    count += device.getCacheCounts().compiled;
  return PyLong_FromLongLong(count);
}

// NOLINTNEXTLINE(readability-identifier-naming,bugprone-reserved-identifier)
PyMODINIT_FUNC PyInit__native() {
  static PyMethodDef methods[] = {define("make", make),
                                  define("pack", packArrays),
                                  define("configure", configure),
                                  define("count_compiles", countCompiles),
                                  {}};
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "_native", nullptr, -1,
                                methods};
  Object module(PyModule_Create(&definition));
  getState().error =
      PyErr_NewException("tilejit.Error", PyExc_RuntimeError, nullptr);
  if (!module ||
      PyModule_AddObjectRef(module.get(), "Error", getState().error) != 0)
    return nullptr;
  return module.release();
}
