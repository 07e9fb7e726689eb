#include "Arguments.h"

#include "Support/Errors.h"

#include <algorithm>
#include <unordered_map>

using namespace tilejit;
using namespace tilejit::python;

Result<Object> python::callFramework(const char *name, PyObject *array,
                                     uint64_t number) {
  static PyObject *frameworks = nullptr;
  if (!frameworks)
    frameworks = PyImport_ImportModule("tilejit._frameworks");
  Object result(frameworks
                    ? PyObject_CallMethod(frameworks, name, "OK", array, number)
                    : nullptr);
  if (!result)
    return getRaised();
  return result;
}

/// Null unless the array's type has one that serves.
static const dlpack::Exchange *findExchange(PyObject *array) {
  static auto &known =
      *new std::unordered_map<PyObject *, const dlpack::Exchange *>;
  auto *type = reinterpret_cast<PyObject *>(Py_TYPE(array));
  if (auto found = known.find(type); found != known.end())
    return found->second;
  Object capsule(PyObject_GetAttrString(type, "__dlpack_c_exchange_api__"));
  const auto *exchange = static_cast<const dlpack::Exchange *>(
      capsule ? PyCapsule_GetPointer(capsule.get(), "dlpack_exchange_api")
              : nullptr);
  PyErr_Clear();
  // Its address must not pass to another type.
  Py_IncRef(type);
  return known[type] = exchange && exchange->major == 1 && exchange->describe
                           ? exchange
                           : nullptr;
}

static Result<DataType> getType(const dlpack::Tensor &tensor) {
  using enum DataType;
  for (auto [code, type] : {std::pair(0, I8),
                            {0, I16},
                            {0, I32},
                            {0, I64},
                            {2, F16},
                            {2, F32},
                            {2, F64},
                            {4, BF16},
                            {10, F8E4M3},
                            {12, F8E5M2}})
    if (tensor.code == code && tensor.bits == 8 * getByteWidth(type) &&
        tensor.lanes == 1)
      return type;
  return invalidArgument(
      "expected floats or signed integers, but found DLPack's "
      "type {} of {} bits",
      tensor.code, tensor.bits);
}

Result<dlpack::Tensor> Arguments::borrow(PyObject *array) {
  dlpack::Tensor tensor{};
  if (const dlpack::Exchange *exchange = findExchange(array)) {
    if (exchange->describe(array, &tensor) != 0 ||
        (!first && tensor.place.kind == dlpack::kCuda &&
         exchange->getStream(tensor.place.kind, tensor.place.number, &stream) !=
             0))
      return getRaised();
    return tensor;
  }
  if (!first) {
    TILEJIT_ASSIGN(current, callFramework("get_stream", array));
    stream = PyLong_AsVoidPtr(current.get());
  }
  TILEJIT_ASSIGN(exported, callFramework("export", array,
                                         reinterpret_cast<uintptr_t>(stream)));
  PyObject *capsule = capsules.emplace_back(std::move(exported)).get();
  if (const char *name = "dltensor_versioned";
      PyCapsule_IsValid(capsule, name)) {
    const auto &held = *static_cast<dlpack::VersionedTensor *>(
        PyCapsule_GetPointer(capsule, name));
    if (held.major != 1)
      return invalidArgument("expected DLPack 1, but found {}", held.major);
    readOnly |= (held.flags & dlpack::kReadOnly) << values.size();
    return held.tensor;
  }
  const auto *held =
      static_cast<dlpack::Tensor *>(PyCapsule_GetPointer(capsule, "dltensor"));
  if (!held)
    return getRaised();
  return *held;
}

Status Arguments::addArray(PyObject *array) {
  TILEJIT_ASSIGN(tensor, borrow(array));
  if (constexpr int kUnsigned = 1; tensor.code == kUnsigned) {
    TILEJIT_ASSIGN(code, callFramework("get_type_code", array, kUnsigned));
    tensor.code = PyLong_AsLong(code.get());
  }
  TILEJIT_ASSIGN(type, getType(tensor));
  if (tensor.place.kind == dlpack::kCudaManaged)
    tensor.place.kind = dlpack::kCuda;
  if (!first)
    std::tie(first, place) = std::pair(array, tensor.place);
  if (tensor.place != place)
    return invalidArgument("it is on another device than the first array");
  if (tensor.rank < 1 || tensor.rank > kMaxRank)
    return invalidArgument("expected 1 to {} axes, but found {}", kMaxRank,
                           tensor.rank);
  View view = View::packed(tensor.data + tensor.byteOffset, type,
                           {tensor.shape, static_cast<size_t>(tensor.rank)});
  if (tensor.strides)
    std::copy_n(tensor.strides, tensor.rank, view.strides.begin());
  values.emplace_back(view);
  return Success();
}

Status Arguments::add(PyObject *object) {
  // The first checks spare a scalar the slow search for an attribute.
  if (object == Py_None)
    values.emplace_back(View());
  else if (!PyLong_Check(object) && !PyFloat_Check(object) &&
           (findExchange(object) ||
            PyObject_HasAttrString(object, "__dlpack__")))
    return addArray(object);
  else if (PyIndex_Check(object))
    values.emplace_back(int64_t{PyLong_AsLongLong(object)});
  else
    values.emplace_back(PyFloat_AsDouble(object));
  if (PyErr_Occurred())
    return getRaised();
  return Success();
}
