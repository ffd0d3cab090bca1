import { standardKeymap } from "@codemirror/commands";
import { rust } from "@codemirror/lang-rust";
import { StreamLanguage } from "@codemirror/language";
import { simpleMode } from "@codemirror/legacy-modes/mode/simple-mode";
import { unifiedMergeView } from "@codemirror/merge";
import { Compartment, EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { type OnPoint, colours, light, pointing } from "./lines";

export interface Listing {
  /** With `previous`, as a diff against that. */
  show(text: string, previous: string | undefined): void;
  light(lines: Uint32Array, scroll: boolean): void;
  destroy(): void;
}

const KEYWORDS = /(?:fn|let|var|const|struct|if|else|loop|for|while|in|break|continue|continuing|return|switch|case|default|parallel|launch)\b/;
const TYPES = /(?:bool|[iuf](?:8|16|32|64|size)|vec\d|array|atomic|ptr)\b/;
const PATTERNS: Record<string, [comment: RegExp, keyword: RegExp, type: RegExp]> = {
  WGSL: [/\/\/.*|@\w+/, KEYWORDS, TYPES],
  PTX: [/\/\/.*/, /[a-z][a-z0-9]*(?=\.[a-z])|(?:bra|ret|exit|call)\b/, /\.[a-z]\w*/],
  Wasm: [/;;.*|\(;.*?;\)/, /(?:module|func|type|import|export|memory|param|result|block|loop|if|else|end|br|br_if|return)\b/, /(?:[if]\d+(?:x\d+)?|v128)\b[.\w]*/],
  IR: [/\/\/.*/, KEYWORDS, TYPES],
};

function language(name: string): Extension {
  if (name === "Rust") return [rust(), EditorView.lineWrapping];
  if (name === "Schedule") return EditorView.lineWrapping;
  const [comment, keyword, type] = PATTERNS[name] ?? [];
  const start = [
    { regex: comment, token: "comment" },
    { regex: keyword, token: "keyword" },
    { regex: type, token: "type" },
    { regex: /\d[\w.]*/, token: "number" },
    { regex: /[%$]?\w+/ },
  ];
  return StreamLanguage.define(simpleMode({ start }));
}

export function createListing(parent: HTMLElement, name: string, onPoint: OnPoint): Listing {
  const diff = new Compartment();
  const view = new EditorView({
    parent,
    extensions: [
      EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ "aria-label": `${name} code`, inputmode: "none", tabindex: "0" }),
      keymap.of(standardKeymap),
      lineNumbers(),
      language(name),
      colours,
      pointing(onPoint),
      diff.of([]),
    ],
  });
  return {
    show: (insert, original) => {
      const { scrollTop } = view.scrollDOM;
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, effects: diff.reconfigure([]) });
      if (original !== undefined) {
        view.dispatch({ effects: diff.reconfigure(unifiedMergeView({ original, mergeControls: false, collapseUnchanged: {} })) });
      }
      view.scrollDOM.scrollTop = scrollTop;
    },
    light: (lines, scroll) => light(view, lines, scroll),
    destroy: () => view.destroy(),
  };
}
