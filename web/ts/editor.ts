import { autocompletion } from "@codemirror/autocomplete";
import { indentWithTab } from "@codemirror/commands";
import { rust } from "@codemirror/lang-rust";
import { indentUnit } from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { diff } from "@codemirror/merge";
import { EditorState, Prec } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { EditorView, basicSetup } from "codemirror";
import { type Term, glossary } from "./glossary";
import { type OnPoint, colours, light, pointing } from "./lines";

interface Units {
  start: number;
  end: number;
}

/** `Problem` of `runner/src/problem.rs`, in the open file. */
interface Problem {
  place: { units: Units };
  is_warning: boolean;
  message: string;
  fix: { title: string; units: Units; replacement: string } | null;
}

export interface Editor {
  /** For another document, whose files have no history yet. */
  forget(): void;
  /** Each file keeps its history and its cursor. */
  show(path: string, text: string): void;
  /** `json` is a list of problems in the current text. */
  underline(json: string): void;
  teach(json: string): void;
  replace(from: number, to: number, insert: string): void;
  /** The position is one in `text`, which may have been edited since. */
  reveal(position: number, text: string): void;
  light(lines: Uint32Array, scroll: boolean): void;
}

/** Where a position in one text is in the other. */
function follow(position: number, before: string, after: string): number {
  const last = diff(before, after, { scanLimit: 10_000 }).findLast(({ fromA }) => fromA <= position);
  return last ? last.toB + Math.max(0, position - last.toA) : position;
}

export function createEditor(parent: HTMLElement, onChange: (text: string) => void, onPoint: OnPoint): Editor {
  let terms: Term[] = [];
  let openPath: string | undefined;
  const closed = new Map<string, EditorState>();
  const extensions = [
    basicSetup,
    rust(),
    indentUnit.of("    "),
    colours,
    lintGutter(),
    glossary(() => terms),
    // Enter takes a completion only once one has been picked with the arrow keys.
    autocompletion({ selectOnOpen: false }),
    pointing(onPoint),
    // The page runs on this key, so it must not also add a line.
    Prec.highest(keymap.of([{ key: "Mod-Enter", run: () => true }])),
    keymap.of([indentWithTab]),
    EditorView.contentAttributes.of({ id: "editor", "aria-label": "Kernel source", "aria-description": "Tab indents. Escape and then Tab leaves the editor.", tabindex: "0" }),
  ];
  const view = new EditorView({
    parent,
    extensions,
    // Before the view is redrawn, which a listener for updates would wait for.
    dispatchTransactions: (transactions, own) => {
      const last = transactions.filter(({ docChanged }) => docChanged).at(-1);
      if (last) onChange(last.newDoc.toString());
      own.update(transactions);
    },
  });
  const inside = (position: number): number => Math.min(position, view.state.doc.length);
  const reveal = (position: number): void => {
    view.dispatch({ selection: { anchor: inside(position) }, effects: EditorView.scrollIntoView(inside(position), { y: "center" }) });
    view.focus();
  };
  const replace = (from: number, to: number, insert: string): void => {
    view.dispatch({ changes: { from: inside(from), to: inside(to), insert } });
    reveal(from + insert.length);
  };
  const mark = ({ place: { units }, is_warning, message, fix }: Problem): Diagnostic => {
    const { doc } = view.state;
    // Its place is right only in the text that was analysed.
    const actions = fix ? [{ name: fix.title, apply: () => view.state.doc === doc && replace(fix.units.start, fix.units.end, fix.replacement) }] : [];
    return { from: inside(units.start), to: inside(units.end), severity: is_warning ? "warning" : "error", message, actions };
  };
  return {
    forget: () => {
      closed.clear();
      openPath = undefined;
    },
    show: (path, doc) => {
      if (path === openPath) return;
      if (openPath !== undefined) closed.set(openPath, view.state);
      const earlier = closed.get(path);
      view.setState(earlier?.doc.toString() === doc ? earlier : EditorState.create({ doc, extensions }));
      view.scrollDOM.scrollTo(0, view.lineBlockAt(view.state.selection.main.head).top - view.scrollDOM.clientHeight / 2);
      openPath = path;
    },
    underline: (json) => view.dispatch(setDiagnostics(view.state, (JSON.parse(json) as Problem[]).map(mark))),
    teach: (json) => void (terms = JSON.parse(json) as Term[]),
    replace,
    reveal: (position, text) => reveal(follow(position, text, view.state.doc.toString())),
    light: (lines, scroll) => light(view, lines, scroll),
  };
}
