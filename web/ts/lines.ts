// What the editor and the listings share: colours, and pointing at lines.
import { HighlightStyle, syntaxHighlighting, syntaxTree } from "@codemirror/language";
import { type EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

export const colours = syntaxHighlighting(
  HighlightStyle.define([
    { tag: [tags.keyword, tags.modifier, tags.self], color: "var(--keyword)" },
    { tag: [tags.number, tags.bool, tags.string, tags.character], color: "var(--literal)" },
    { tag: [tags.typeName, tags.namespace], color: "var(--type)" },
    { tag: [tags.function(tags.variableName), tags.function(tags.propertyName), tags.macroName], color: "var(--call)" },
    { tag: [tags.comment, tags.meta], color: "var(--muted)" },
  ]),
);

const setLit = StateEffect.define<DecorationSet>();
const litLine = Decoration.line({ class: "lit" });
const lit = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (lines, change) => change.effects.find((effect) => effect.is(setLit))?.value ?? lines.map(change.changes),
  provide: (field) => EditorView.decorations.from(field),
});

/** Is given a line, counting from 1, and the last line of the loop that it opens, or else the same one. */
export type OnPoint = (lines: Uint32Array) => void;

function linesAt(state: EditorState, position: number): Uint32Array {
  const { from, to, number } = state.doc.lineAt(position);
  let end = to;
  syntaxTree(state).iterate({
    from,
    to,
    enter: (node) => {
      if (node.from >= from && /^(For|While|Loop)Expression$/.test(node.name)) end = Math.max(end, node.to);
    },
  });
  return Uint32Array.of(number, state.doc.lineAt(end).number);
}

/** Reports the line under the pointer or the cursor. */
export function pointing(onPoint: OnPoint): Extension {
  return [
    lit,
    EditorView.domEventObservers({ mousemove: (event, view) => onPoint(linesAt(view.state, view.posAtCoords(event, false))) }),
    EditorView.updateListener.of(({ selectionSet, state }) => selectionSet && onPoint(linesAt(state, state.selection.main.head))),
  ];
}

export function light(view: EditorView, lines: Uint32Array, scroll: boolean): void {
  const { doc } = view.state;
  const starts = [...lines].filter((line) => line <= doc.lines).map((line) => doc.line(line).from);
  view.dispatch({ effects: setLit.of(Decoration.set(starts.map((start) => litLine.range(start)))) });
  const { scrollTop, clientHeight } = view.scrollDOM;
  const tops = starts.map((start) => view.lineBlockAt(start).top);
  // Only its own pane: on a narrow screen the page must stay where it is.
  if (scroll && tops[0] !== undefined && !tops.some((top) => top >= scrollTop && top < scrollTop + clientHeight - 40)) {
    view.scrollDOM.scrollTop = tops[0] - clientHeight / 3;
  }
}
