import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import { EditorState, type Extension } from "@codemirror/state";
import { hoverTooltip } from "@codemirror/view";

export interface Term {
  name: string;
  signature: string;
  doc: string;
  is_member: boolean;
}

function describe({ signature, doc }: Term): HTMLElement {
  const [card, code] = [Object.assign(document.createElement("div"), { className: "term" }), document.createElement("code")];
  code.append(signature);
  card.append(code, doc);
  return card;
}

function occurrences({ doc }: EditorState, word: string): number {
  return doc.toString().split(/\W+/).filter((own) => own === word).length;
}

/** Completion and hover for the built-in library. */
export function glossary(terms: () => Term[]): Extension {
  const startingAt = (state: EditorState, from: number): Term[] => {
    if (/Comment|String/.test(syntaxTree(state).resolveInner(from, 1).name)) return [];
    const isMember = /(^|[^.])\.$|::$/.test(state.sliceDoc(Math.max(0, from - 2), from));
    return terms().filter((term) => term.is_member === isMember);
  };
  const autocomplete = (context: CompletionContext): CompletionResult | null => {
    const from = context.matchBefore(/\b[A-Za-z_]\w*/)?.from ?? (context.explicit ? context.pos : undefined);
    if (from === undefined) return null;
    const word = context.state.sliceDoc(from, context.pos);
    // Whoever types a name that the file already has means that one.
    if (!context.explicit && (word.length < 2 || occurrences(context.state, word) > 1)) return null;
    const fitting = startingAt(context.state, from).filter(({ name }) => name.startsWith(word));
    return { from, options: fitting.map((term) => ({ label: term.name, info: () => describe(term) })) };
  };
  const hover = hoverTooltip(({ state }, position) => {
    const word = state.wordAt(position);
    const term = word && startingAt(state, word.from).find(({ name }) => name === state.sliceDoc(word.from, word.to));
    return term ? { pos: word.from, end: word.to, above: true, create: () => ({ dom: describe(term) }) } : null;
  });
  const data = [{ autocomplete }];
  return [hover, EditorState.languageData.of(() => data)];
}
