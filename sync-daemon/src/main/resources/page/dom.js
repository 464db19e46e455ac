// Words reach the page only through these, so they stay text.

export const byId = id => document.getElementById(id);

export function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** Leaving equal text alone keeps a selection. */
export function write(target, text) {
  if (target.textContent !== text) {
    target.textContent = text;
  }
}

export function say(id, text, tone = '') {
  write(byId(id), text);
  byId(id).dataset.tone = tone;
}

const shown = new WeakMap();

/** Gives the list a child for each item, unless it shows these already. */
export function fill(list, items, childFor) {
  const wanted = JSON.stringify(items);
  if (shown.get(list) !== wanted) {
    shown.set(list, wanted);
    list.replaceChildren(...items.map(childFor));
  }
}

/** Not the attribute "disabled", which would take the keyboard's focus away. */
export const enable = (button, enabled) => button.setAttribute('aria-disabled', !enabled);

export const isEnabled = button => button.getAttribute('aria-disabled') !== 'true';

export function onPress(button, action) {
  button.addEventListener('click', event => {
    const isSecondClick = event.detail > 1;
    if (isEnabled(button) && !isSecondClick) {
      action();
    }
  });
}

export function onSubmit(id, action) {
  byId(id).addEventListener('submit', event => {
    event.preventDefault();
    action();
  });
}

export function press(group, value) {
  [...group.children].forEach(button => button.setAttribute('aria-pressed', button.value === value));
}

/** A group of buttons of which one is pressed. Returns a function that gives its value. */
export function choice(id, onChange) {
  const group = byId(id);
  for (const button of group.children) {
    onPress(button, () => {
      press(group, button.value);
      onChange();
    });
  }
  return () => group.querySelector('[aria-pressed="true"]').value;
}
