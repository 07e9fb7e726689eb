// A file is a magic string, a version, the length of the header, the header (a
// Python dictionary) and the elements; numpy.lib.format defines it.

#include "Npy.h"

#include "Files.h"
#include "Support/Arithmetic.h"

#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <fmt/format.h>

using namespace tilejit;
using llvm::StringRef;

static_assert(std::endian::native == std::endian::little);

namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
/// NumPy's own limit.
constexpr size_t kMaxAxes = 64;
/// A header with the most axes takes under 2 KiB.
constexpr size_t kMaxHeaderBytes = 1 << 16;
/// The elements start at a multiple of this.
constexpr int64_t kDataAlignBytes = 64;

struct TypeCode {
  StringRef code;
  DataType type;
};

/// A type is written with its first code. NumPy cannot load the `f1` that
/// ml_dtypes writes for f8E5M2, so that one is only read.
constexpr TypeCode kTypeCodes[] = {
    {"f2", DataType::F16},    {"f4", DataType::F32},
    {"f8", DataType::F64},    {"V2", DataType::BF16},
    {"V1", DataType::F8E4M3}, {"V1", DataType::F8E5M2},
    {"f1", DataType::F8E5M2}, {"i1", DataType::I8},
    {"i2", DataType::I16},    {"i4", DataType::I32},
    {"i8", DataType::I64},    {"u1", DataType::I8},
    {"u2", DataType::I16},    {"u4", DataType::I32},
    {"u8", DataType::I64}};

struct Header {
  /// Such as `f4`.
  std::string typeCode;
  bool isBigEndian = false;
  bool isColumnMajor = false;
  std::vector<int64_t> shape;
};

class HeaderParser {
public:
  explicit HeaderParser(StringRef text) : rest(text) {}
  Result<Header> parse();

private:
  bool consume(StringRef token);
  std::optional<StringRef> parseString();
  Status parseType();
  Status parseOrder();
  Status parseShape();
  Error expected(std::string_view what) const;

  StringRef rest;
  Header header;
};

} // namespace

/// The start of some text from a file, safe to print.
static std::string excerpt(StringRef text) {
  std::string result = text.take_front(24).rtrim().str();
  std::ranges::replace_if(
      result, [](char letter) { return !llvm::isPrint(letter); }, '?');
  return result;
}

Error HeaderParser::expected(std::string_view what) const {
  return invalidArgument("bad .npy header: expected {}, found \"{}\"", what,
                         excerpt(rest));
}

bool HeaderParser::consume(StringRef token) {
  rest = rest.ltrim();
  return rest.consume_front(token);
}

std::optional<StringRef> HeaderParser::parseString() {
  for (StringRef quote : {"'", "\""})
    if (consume(quote)) {
      auto [text, after] = rest.split(quote);
      rest = after;
      return text;
    }
  return std::nullopt;
}

Status HeaderParser::parseType() {
  std::optional<StringRef> text = parseString();
  if (!text)
    return expected("a plain element type");
  header.isBigEndian = text->starts_with(">");
  header.typeCode = text->ltrim("<>|=");
  return Success();
}

Status HeaderParser::parseOrder() {
  header.isColumnMajor = consume("True");
  if (!header.isColumnMajor && !consume("False"))
    return expected("True or False");
  return Success();
}

Status HeaderParser::parseShape() {
  if (!consume("("))
    return expected("a shape");
  while (!consume(")")) {
    int64_t extent = 0;
    if (rest.starts_with("-") || rest.consumeInteger(10, extent))
      return expected("an extent from 0 to 2^63 - 1");
    if (header.shape.size() == kMaxAxes)
      return invalidArgument("the array has more than {} axes", kMaxAxes);
    header.shape.push_back(extent);
    // Python 2 wrote a suffix on its long integers.
    consume("L");
    if (!consume(",") && !rest.starts_with(")"))
      return expected("',' or ')'");
  }
  return Success();
}

Result<Header> HeaderParser::parse() {
  std::vector<std::pair<StringRef, Status (HeaderParser::*)()>> missing{
      {"descr", &HeaderParser::parseType},
      {"fortran_order", &HeaderParser::parseOrder},
      {"shape", &HeaderParser::parseShape}};
  if (!consume("{"))
    return expected("'{'");
  while (!consume("}")) {
    std::optional<StringRef> key = parseString();
    if (!key || !consume(":"))
      return expected("a key and ':'");
    auto field = std::ranges::find_if(
        missing, [&](const auto &field) { return field.first == *key; });
    if (field == missing.end())
      return invalidArgument("bad .npy header: unknown or repeated key '{}'",
                             excerpt(*key));
    TILEJIT_TRY((this->*field->second)());
    missing.erase(field);
    if (!consume(",") && !rest.starts_with("}"))
      return expected("',' or '}'");
  }
  if (!missing.empty())
    return invalidArgument("bad .npy header: it lacks '{}'",
                           missing.front().first.str());
  return header;
}

static Result<std::string> readExactly(InputFile &file, size_t byteCount,
                                       std::string_view part) {
  TILEJIT_ASSIGN(bytes, file.read(byteCount));
  if (bytes.size() < byteCount)
    return invalidArgument("the file is truncated: expected {} bytes of {}, "
                           "found {}",
                           byteCount, part, bytes.size());
  return std::move(bytes);
}

/// Reads what follows the magic string.
static Result<Header> readHeader(InputFile &file) {
  TILEJIT_ASSIGN(version, readExactly(file, 2, "version"));
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    return invalidArgument(".npy version {}.{} is not one of 1.0, 2.0 and 3.0",
                           uint8_t(version[0]), uint8_t(version[1]));
  TILEJIT_ASSIGN(field,
                 readExactly(file, version[0] == 1 ? 2 : 4, "header length"));
  size_t length = 0;
  std::memcpy(&length, field.data(), field.size());
  if (length > kMaxHeaderBytes)
    return invalidArgument("the header has {} bytes, above the limit of {}",
                           length, kMaxHeaderBytes);
  TILEJIT_ASSIGN(text, readExactly(file, length, "header"));
  return HeaderParser(text).parse();
}

static Result<DataType> findType(StringRef code,
                                 std::optional<DataType> oneByteType) {
  if (code == "V1") {
    if (oneByteType && getByteWidth(*oneByteType) == 1)
      return *oneByteType;
    return invalidArgument(
        "the elements are untyped bytes, and no one-byte type applies here");
  }
  const auto *found = std::ranges::find(kTypeCodes, code, &TypeCode::code);
  if (found == std::end(kTypeCodes))
    return invalidArgument(
        "element type '{}' is not supported; expected floats or integers",
        excerpt(code));
  return found->type;
}

static void swapBytes(Array &array) {
  int64_t width = getByteWidth(array.type);
  for (auto at = array.bytes.begin(); at != array.bytes.end(); at += width)
    std::reverse(at, at + width);
}

static Status checkFitsSigned(const Array &array) {
  int64_t count = std::ssize(array.bytes) / getByteWidth(array.type);
  for (int64_t index = 0; index < count; ++index)
    if (loadElement(array.type, array.bytes.data(), index) < 0)
      return invalidArgument("unsigned element {} does not fit {}", index,
                             getName(array.type));
  return Success();
}

static void reorderToRowMajor(Array &array) {
  size_t width = getByteWidth(array.type);
  std::string reordered(array.bytes.size(), 0);
  for (size_t from = 0; from < reordered.size() / width; ++from) {
    // The same digits, with their significance reversed.
    size_t to = 0;
    size_t rest = from;
    for (size_t extent : array.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&reordered[to * width], &array.bytes[from * width], width);
  }
  array.bytes = std::move(reordered);
}

static Result<Array> readArray(InputFile &file,
                               std::optional<DataType> oneByteType) {
  TILEJIT_ASSIGN(header, readHeader(file));
  TILEJIT_ASSIGN(type, findType(header.typeCode, oneByteType));
  double byteCount = countBytes(type, header.shape);
  TILEJIT_TRY(checkHostMemory("the array", byteCount));
  TILEJIT_ASSIGN(bytes,
                 readExactly(file, static_cast<size_t>(byteCount), "data"));
  Array array{type, std::move(header.shape), std::move(bytes)};
  if (header.isBigEndian)
    swapBytes(array);
  if (header.isColumnMajor)
    reorderToRowMajor(array);
  if (header.typeCode.starts_with('u'))
    TILEJIT_TRY(checkFitsSigned(array));
  return array;
}

Result<Array> tilejit::readNpy(const std::string &path,
                               std::optional<DataType> oneByteType) {
  TILEJIT_ASSIGN(file, InputFile::open(path));
  TILEJIT_ASSIGN(magic, file.read(kMagic.size()));
  if (magic != kMagic)
    return invalidArgument("'{}' is not a .npy file{}", path,
                           magic.starts_with("PK") ? "; it may be an .npz"
                                                   : "");
  Result<Array> array = readArray(file, oneByteType);
  if (!array)
    return makeError(array.error().code, "'{}': {}", path,
                     array.error().message);
  return array;
}

std::string tilejit::formatNpyHeader(const Array &array) {
  std::string header = fmt::format(
      "{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
      std::ranges::find(kTypeCodes, array.type, &TypeCode::type)->code.str(),
      fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  // Version 1.0, and two bytes for the length.
  std::string prefix = std::string(kMagic) + std::string{1, 0, 0, 0};
  uint16_t length =
      roundUp(std::ssize(prefix) + std::ssize(header) + 1, kDataAlignBytes) -
      prefix.size();
  std::memcpy(&prefix[prefix.size() - sizeof length], &length, sizeof length);
  header.resize(length, ' ');
  header.back() = '\n';
  return prefix + header;
}
