// MLIR's parser recurses on brackets, and its printer expands aliases, so a
// short text can overflow the stack or name a type of a billion characters. One
// pass over the tokens bounds both.

#include "Jit/Source.h"

#include "Support/Errors.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace tilejit;
using llvm::StringRef;

constexpr size_t kMaxBracketDepth = 100;
constexpr size_t kMaxAliasTokens = 2000;
constexpr size_t kMaxExpandedBytes = 16 << 20;
constexpr size_t kMaxNumberLength = 400;

static bool isNameCharacter(char character) {
  return llvm::isAlnum(character) || StringRef("_$.").contains(character);
}

/// Empty at the end. Skips comments.
static StringRef takeToken(StringRef &rest) {
  for (rest = rest.ltrim(); rest.starts_with("//"); rest = rest.ltrim())
    rest =
        rest.drop_until([](char next) { return next == '\n' || next == '\r'; });
  size_t length = 1;
  if (rest.starts_with("->")) {
    length = 2;
  } else if (rest.starts_with('"')) {
    while (length < rest.size() && rest[length] != '"')
      length += rest[length] == '\\' ? 2 : 1;
    ++length;
  } else if (!rest.empty() && StringRef("#!%^").contains(rest.front())) {
    length += rest.drop_front()
                  .take_while([](char next) {
                    return isNameCharacter(next) || next == '-';
                  })
                  .size();
  } else {
    length = std::max(length, rest.take_while(isNameCharacter).size());
  }
  StringRef token = rest.take_front(length);
  rest = rest.drop_front(token.size());
  return token;
}

namespace {

class Screen {
public:
  /// What is wrong with `token`, or nothing.
  std::string accept(StringRef token, StringRef next);

private:
  std::string closers;
  /// With the aliases that it names expanded.
  struct Length {
    size_t tokens = 0;
    size_t bytes = 0;
  };
  llvm::StringMap<Length> aliases;
  Length *defining = nullptr;
  size_t expandedBytes = 0;
};

} // namespace

std::string Screen::accept(StringRef token, StringRef next) {
  // These parse by a recursion that brackets do not show, or ask for any amount
  // of memory, and no kernel needs them.
  if (llvm::is_contained({"affine_map", "affine_set", "dense", "sparse", "loc"},
                         token) &&
      (next == "<" || next == "("))
    return fmt::format("'{}' has no use in a kernel", token.str());
  if (llvm::isDigit(token.front()) && token.size() > kMaxNumberLength)
    return fmt::format("a number exceeds the limit of {} characters",
                       kMaxNumberLength);

  Length named = aliases.lookup(token);
  size_t bytes = token.size() + named.bytes;
  expandedBytes += bytes;
  if (expandedBytes > kMaxExpandedBytes)
    return fmt::format("aliases expand the source beyond the limit of {} bytes",
                       kMaxExpandedBytes);
  bool startsOperation = token.starts_with('@') || token == "module" ||
                         (token.starts_with('"') && next == "(");
  if (closers.empty() && next == "=")
    defining = &aliases[token];
  else if (closers.empty() && startsOperation)
    defining = nullptr;
  else if (defining)
    *defining = {defining->tokens + 1 + named.tokens, defining->bytes + bytes};
  if (defining && defining->tokens > kMaxAliasTokens)
    return fmt::format("an alias expands beyond the limit of {} tokens",
                       kMaxAliasTokens);

  if (size_t kind = StringRef("([{<").find(token);
      token.size() == 1 && kind != StringRef::npos)
    closers.push_back(")]}>"[kind]);
  else if (!closers.empty() && token == StringRef(closers).take_back())
    closers.pop_back();
  if (closers.size() > kMaxBracketDepth)
    return fmt::format("brackets nest deeper than the limit of {}",
                       kMaxBracketDepth);
  return "";
}

Result<std::string_view> jit::screenSource(std::string_view whole,
                                           std::string_view fileName) {
  if (whole.size() > kMaxSourceBytes)
    return makeError(
        ErrorCode::InvalidKernel,
        "{} has {} bytes, but the limit on a kernel's source is {}", fileName,
        whole.size(), kMaxSourceBytes);
  StringRef text = whole;
  text.consume_front("\xef\xbb\xbf");
  auto refuse = [&](size_t offset, std::string_view fault) {
    return makeError(ErrorCode::InvalidKernel, "{}:{}: {}", fileName,
                     1 + text.take_front(offset).count('\n'), fault);
  };
  if (size_t zero = text.find('\0'); zero != StringRef::npos)
    return refuse(zero,
                  "expected UTF-8 text, but found a zero byte; is it UTF-16?");

  Screen screen;
  StringRef rest = text;
  for (StringRef token = takeToken(rest); !token.empty();) {
    StringRef next = takeToken(rest);
    if (std::string fault = screen.accept(token, next); !fault.empty())
      return refuse(token.data() - text.data(), fault);
    token = next;
  }
  return std::string_view(text);
}
