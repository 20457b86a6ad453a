// The first half of a double click may close a menu or a chapter, and so put another control under the pointer.
// The second half is not meant for that one, nor for a button that the first has turned into its own opposite.

let firstPressed: Element | null = null;

function dropStrayClick(event: MouseEvent): void {
  const target = event.target as Element;
  const control = target.closest('label') ?? target.closest('button, a');
  if (event.detail === 1) firstPressed = control;
  if (event.detail < 2 || !control) return;
  if (control === firstPressed && !control.matches('[data-toggles], [popovertarget], .switch')) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener('click', dropStrayClick, { capture: true });
