#include "Commands.h"
#include "Files.h"
#include "Viewer/Selection.h"

using namespace tilejit;

Status LayoutCommand::run() const {
  TILEJIT_ASSIGN(selection, Selection::parse(encoding, slice));
  if (json)
    return printJson(selection);
  TILEJIT_ASSIGN(text, svgPath ? formatSvg(selection) : formatTable(selection));
  return svgPath ? writeFile(*svgPath, {text}) : writeStandardOutput(text);
}
