import type { JSX, RefObject } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import type { Picture } from '../../../shared/api/live.ts';
import { nodeName } from '../format.ts';
import { Term, type TermName } from './term.tsx';

/** A longer text needs the whole width of a form, since two names may differ only at their ends. */
const maxHalfWidthCharacters = 15;

type Options = readonly (readonly [value: string, words: string])[];

interface FieldProps {
  readonly label: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
}

/**
 * The page is drawn again many times a second. A `value` attribute would be put back each time, over whatever
 * the user is in the middle of typing or choosing. So a field is written to only when its value changes.
 */
function useValue<Field extends HTMLInputElement | HTMLSelectElement>(value: string): RefObject<Field | null> {
  const field = useRef<Field>(null);
  useLayoutEffect(() => {
    if (field.current && field.current.value !== value) field.current.value = value;
  }, [value]);
  return field;
}

interface TextFieldProps extends FieldProps {
  readonly amount?: true;
  readonly suggestions?: Options;
}

export function TextField({ label, value, onChange, amount, suggestions }: TextFieldProps): JSX.Element {
  const listId = useId();
  return (
    <label class={value.length > maxHalfWidthCharacters ? 'field long' : 'field'}>
      {label}
      <input
        ref={useValue<HTMLInputElement>(value)}
        list={suggestions && listId}
        inputMode={amount ? 'decimal' : 'text'}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
      {suggestions && <datalist id={listId}>{suggestions.map(option)}</datalist>}
    </label>
  );
}

interface SelectFieldProps extends FieldProps {
  readonly options: Options;
  /** The label is for screen readers alone. */
  readonly bare?: true;
  readonly term?: TermName;
}

export function SelectField({ label, value, onChange, options, bare, term }: SelectFieldProps): JSX.Element {
  const id = useId();
  // What is sent is always what is shown, even if it has left the list.
  const all: Options = options.some(([known]) => known === value) ? options : [...options, [value, value]];
  const isLong = all.some(([, words]) => words.length > maxHalfWidthCharacters);
  return (
    <div class={bare ? 'bare-field' : isLong ? 'field long' : 'field'}>
      <label for={id} class={bare && 'unseen'}>
        {term ? <Term name={term}>{label}</Term> : label}
      </label>
      <select
        id={id}
        ref={useValue<HTMLSelectElement>(value)}
        onChange={(event) => onChange(event.currentTarget.value)}
      >
        {all.map(option)}
      </select>
    </div>
  );
}

function option([value, words]: Options[number]): JSX.Element {
  return (
    <option key={value} value={value}>
      {words}
    </option>
  );
}

/** A list to choose from, or a field to type in once there are more accounts than the picture holds. */
export function AccountField({
  picture: { nodes },
  internal,
  ...field
}: FieldProps & { readonly picture: Picture; readonly internal?: true }): JSX.Element {
  const options = nodes.flatMap((node) =>
    node.accounts
      .filter(({ purpose }) => internal || !purpose)
      .map(({ id }) => [id, `${id} at ${nodeName(node)}`] as const),
  );
  const listed = options.length > 0 && !nodes.some(({ moreAccounts }) => moreAccounts);
  return listed ? <SelectField {...field} options={options} /> : <TextField {...field} suggestions={options} />;
}

/** Accounts to start a form with: each bank's first, and then the rest. */
export function firstCustomers({ nodes }: Picture): string[] {
  const byBank = nodes.map(({ accounts }) => accounts.filter(({ purpose }) => !purpose).map(({ id }) => id));
  return [...new Set([...byBank.flatMap((ids) => ids.slice(0, 1)), ...byBank.flat()])];
}
