import type { JSX } from 'preact';
import { useId } from 'preact/hooks';
import type { Picture } from '../../../shared/api/live.ts';

interface FieldProps {
  readonly label: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
}

export function TextField({ label, value, onChange, amount }: FieldProps & { readonly amount?: true }): JSX.Element {
  return (
    <label class="field">
      {label}
      <input
        value={value}
        inputMode={amount ? 'decimal' : 'text'}
        autocomplete="off"
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </label>
  );
}

export function SelectField(
  props: FieldProps & { readonly options: readonly (readonly [string, string])[] },
): JSX.Element {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      <select id={id} value={props.value} onChange={(event) => props.onChange(event.currentTarget.value)}>
        {props.options.map(([value, words]) => (
          <option key={value} value={value}>
            {words}
          </option>
        ))}
      </select>
    </div>
  );
}

/** A list to choose from, or a field to type in once there are more accounts than the picture holds. */
export function AccountField(props: FieldProps & { readonly picture: Picture; readonly internal?: true }): JSX.Element {
  const { label, value, onChange, picture, internal } = props;
  const listId = useId();
  const options = picture.nodes.flatMap((node) =>
    node.accounts.filter(({ purpose }) => internal || !purpose).map(({ id }) => [id, `${id} at ${node.id}`] as const),
  );
  const complete = !picture.nodes.some(({ moreAccounts }) => moreAccounts) && options.some(([id]) => id === value);
  if (complete) return <SelectField label={label} value={value} options={options} onChange={onChange} />;
  return (
    <label class="field">
      {label}
      <input
        list={listId}
        value={value}
        autocomplete="off"
        spellcheck={false}
        onChange={(event) => onChange(event.currentTarget.value.trim())}
      />
      <datalist id={listId}>
        {options.map(([id]) => (
          <option key={id} value={id} />
        ))}
      </datalist>
    </label>
  );
}

/** Accounts to start a form with: each bank's first, and then the rest. */
export function firstCustomers({ nodes }: Picture): string[] {
  const byBank = nodes.map(({ accounts }) => accounts.filter(({ purpose }) => !purpose).map(({ id }) => id));
  return [...new Set([...byBank.flatMap((ids) => ids.slice(0, 1)), ...byBank.flat()])];
}
