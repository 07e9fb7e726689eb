// A distribution as a picture: the hue of a cell is its lane, its shade and its
// large number the register, and its small number the thread.

#include "Support/Arithmetic.h"
#include "Support/Errors.h"
#include "Viewer/Selection.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <cmath>
#include <fmt/ranges.h>

using namespace tilejit;

namespace {

// In pixels.
constexpr int64_t kMargin = 16;
constexpr int64_t kAxisWidth = 54;
constexpr int64_t kLeft = kMargin + kAxisWidth;
constexpr int64_t kCellHeight = 32;
constexpr int64_t kLineHeight = 20;
constexpr int64_t kSwatchWidth = 28;
/// Upper bounds for a character of the notes, and of a thread's name.
constexpr int64_t kLetterWidth = 8;
constexpr int64_t kSmallLetterWidth = 6;

constexpr int64_t kLeastSwatchesInRow = 16;
constexpr int64_t kMaxSwatches = 64;

class Picture {
public:
  Picture(const Selection &selection, const HolderGrid &grid);
  std::string draw();

private:
  std::string getColor(int64_t lane, double lightness) const;
  double getLightness(int64_t reg) const;
  int64_t getSubgroup(const Holder &holder) const {
    return holder.thread / laneCount;
  }
  void addText(int64_t x, int64_t y, std::string_view style,
               std::string_view text);
  void addBox(int64_t x, int64_t y, int64_t width, int64_t height,
              std::string_view color);
  void addLine(std::string_view style, const std::string &text);
  void drawAxes();
  void drawCell(const Holder &holder, int64_t x, int64_t y);
  void drawPlane(int64_t plane);
  template <typename GetColor>
  void drawLegend(std::string_view name, int64_t count, GetColor getSwatch);

  const Selection &selection;
  const HolderGrid &grid;
  int64_t laneCount = 1;
  int64_t cellWidth;
  /// How far the drawing has got.
  int64_t right = 0;
  int64_t bottom = kMargin;
  std::string body;
};

} // namespace

static std::string escape(std::string_view text) {
  std::string escaped;
  llvm::raw_string_ostream stream(escaped);
  llvm::printHTMLEscaped(text, stream);
  return escaped;
}

/// From HSL, which not every viewer reads. All three are from 0 to 1.
static std::string formatColor(double hue, double saturation,
                               double lightness) {
  auto getChannel = [&](int phase) {
    double turn = std::fmod(phase + 12 * hue, 12);
    double swing = saturation * std::min(lightness, 1 - lightness);
    double slope = std::clamp(std::min(turn - 3, 9 - turn), -1.0, 1.0);
    return std::lround(255 * (lightness - swing * slope));
  };
  return fmt::format("#{:02x}{:02x}{:02x}", getChannel(0), getChannel(8),
                     getChannel(4));
}

Picture::Picture(const Selection &selection, const HolderGrid &grid)
    : selection(selection), grid(grid) {
  const Distribution &distribution = selection.distribution;
  if (Indices lengths = distribution.getPartitionLengths(); !lengths.empty())
    laneCount = lengths.back();
  int64_t letters =
      std::ssize(selection.getThreadName(distribution.getThreadCount() - 1));
  int64_t digits = std::ssize(std::to_string(product(grid.shape) - 1));
  cellWidth =
      std::max(kCellHeight, std::max(letters, digits) * kSmallLetterWidth + 8);
}

std::string Picture::getColor(int64_t lane, double lightness) const {
  // Steps of the golden angle keep neighbouring lanes far apart in hue.
  constexpr double kGoldenTurn = 0.381966;
  constexpr double kFirstHue = 0.58;
  return formatColor(std::fmod(kFirstHue + lane * kGoldenTurn, 1), 0.68,
                     lightness);
}

/// Even the darkest is light enough for black text.
double Picture::getLightness(int64_t reg) const {
  int64_t last = selection.distribution.getRegisterCount() - 1;
  return last == 0 ? 0.78 : 0.91 - 0.22 * reg / last;
}

void Picture::addText(int64_t x, int64_t y, std::string_view style,
                      std::string_view text) {
  body += fmt::format(R"(<text x="{}" y="{}" class="{}">{}</text>)", x, y,
                      style, escape(text));
}

void Picture::addBox(int64_t x, int64_t y, int64_t width, int64_t height,
                     std::string_view color) {
  body += fmt::format(
      "\n<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" fill=\"{}\"/>", x,
      y, width, height, color);
  right = std::max(right, x + width);
}

void Picture::addLine(std::string_view style, const std::string &text) {
  if (text.empty())
    return;
  bottom += kLineHeight;
  body += '\n';
  addText(kMargin, bottom - 6, style, text);
  right = std::max(right, kMargin + std::ssize(text) * kLetterWidth);
}

void Picture::drawAxes() {
  int rank = selection.distribution.getRank();
  bottom += 2 * kLineHeight;
  body += '\n';
  if (rank >= 1)
    addText(kLeft + grid.columns * cellWidth / 2, bottom - kLineHeight - 2,
            "axis", fmt::format("x{}", rank - 1));
  for (int64_t column = 0; column < grid.columns; ++column)
    addText(kLeft + column * cellWidth + cellWidth / 2, bottom - 6, "tick",
            std::to_string(column));
  if (rank < 2)
    return;
  addText(kMargin + 16, bottom + grid.rows * kCellHeight / 2 + 4, "axis",
          fmt::format("x{}", rank - 2));
  for (int64_t row = 0; row < grid.rows; ++row)
    addText(kLeft - 13, bottom + row * kCellHeight + 20, "tick",
            std::to_string(row));
}

void Picture::drawCell(const Holder &holder, int64_t x, int64_t y) {
  addBox(x, y, cellWidth, kCellHeight,
         holder.isKept
             ? getColor(holder.thread % laneCount, getLightness(holder.reg))
             : "#f2f2f2");
  int64_t middle = x + cellWidth / 2;
  addText(middle, y + 15, holder.isKept ? "reg" : "reg out",
          std::to_string(holder.reg));
  addText(middle, y + 27, holder.isKept ? "thread" : "thread out",
          selection.getThreadName(holder.thread));
}

void Picture::drawPlane(int64_t plane) {
  addLine("title", grid.getPlaneName(plane));
  drawAxes();
  int64_t width = grid.columns * cellWidth;
  int64_t height = grid.rows * kCellHeight;
  std::string borders =
      fmt::format("M{} {}h{}v{}h{}z", kLeft, bottom, width, height, -width);
  for (int64_t row = 0; row < grid.rows; ++row)
    for (int64_t column = 0; column < grid.columns; ++column) {
      const Holder &holder = grid.get(plane, row, column);
      int64_t x = kLeft + column * cellWidth;
      int64_t y = bottom + row * kCellHeight;
      drawCell(holder, x, y);
      int64_t subgroup = getSubgroup(holder);
      if (row > 0 && subgroup != getSubgroup(grid.get(plane, row - 1, column)))
        borders += fmt::format("M{} {}h{}", x, y, cellWidth);
      if (column > 0 &&
          subgroup != getSubgroup(grid.get(plane, row, column - 1)))
        borders += fmt::format("M{} {}v{}", x, y, kCellHeight);
    }
  body += fmt::format("\n<path d=\"{}\"/>", borders);
  bottom += height + kMargin;
}

template <typename GetColor>
void Picture::drawLegend(std::string_view name, int64_t count,
                         GetColor getSwatch) {
  int64_t stride = ceilDiv(count, kMaxSwatches);
  int64_t shown = ceilDiv(count, stride);
  int64_t inRow =
      std::max(kLeastSwatchesInRow, grid.columns * cellWidth / kSwatchWidth);
  body += '\n';
  addText(kLeft - 6, bottom + 14, "key", name);
  for (int64_t index = 0; index < shown; ++index) {
    int64_t x = kLeft + index % inRow * kSwatchWidth;
    int64_t y = bottom + index / inRow * kLineHeight;
    addBox(x, y, kSwatchWidth, kLineHeight, getSwatch(index * stride));
    addText(x + kSwatchWidth / 2, y + 14, "swatch",
            std::to_string(index * stride));
  }
  bottom += ceilDiv(shown, inRow) * kLineHeight + 6;
}

std::string Picture::draw() {
  const Distribution &distribution = selection.distribution;
  addLine("title", distribution.str());
  addLine("note", selection.describeSlice());
  for (int64_t plane = 0; plane < grid.getPlaneCount(); ++plane)
    drawPlane(plane);
  int64_t registerCount = distribution.getRegisterCount();
  drawLegend("lane", laneCount, [&](int64_t lane) {
    return getColor(lane, getLightness(registerCount / 2));
  });
  drawLegend("register", registerCount,
             [&](int64_t reg) { return formatColor(0, 0, getLightness(reg)); });
  addLine("note", fmt::format("A cell shows its register above its {}.",
                              selection.getThreadScheme()));
  if (distribution.getThreadCount() > laneCount)
    addLine("note", "Dark lines run between subgroups.");
  addLine("note", selection.describeReplicas(grid));

  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}">
<title>{2}</title>
<style>
text {{ font: 12px sans-serif; fill: #16181d }}
rect {{ stroke: #fff }}
path {{ fill: none; stroke: #16181d; stroke-width: 1.5; stroke-linecap: square }}
.axis, .tick, .reg, .thread, .swatch {{ text-anchor: middle }}
.title {{ font: bold 13px monospace }}
.axis {{ font-style: italic }}
.tick {{ font-size: 10px; fill: #5b616e }}
.reg {{ font-weight: bold }}
.thread {{ font-size: 9px }}
.swatch {{ font-size: 10px }}
.key {{ text-anchor: end }}
.out {{ fill: #b4b8c0 }}
</style>
<rect width="{0}" height="{1}" fill="#fff"/>{3}
</svg>
)",
      right + kMargin, bottom + kMargin, escape(distribution.str()), body);
}

Result<std::string> tilejit::formatSvg(const Selection &selection) {
  TILEJIT_ASSIGN(grid, selection.getGrid());
  return Picture(selection, grid).draw();
}
