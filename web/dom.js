/** Makes an element. Strings become text nodes, so nothing that a visitor sent is ever read as markup. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

/** An id, kept from reordering the text around it. */
export function idText(id) {
  return element('bdi', { className: 'id', title: id }, id);
}

/** Views are addressed in the fragment, which the browser keeps to itself. */
export function address(parameters) {
  return `#${new URLSearchParams(parameters)}`;
}

export function idLink(id) {
  return element('a', { href: address({ id }) }, idText(id));
}

export function percent(share, digits = 1) {
  if (share > 0.999 && share < 1) return '>99.9%';
  if (share < 0.001 && share > 0) return '<0.1%';
  return share.toLocaleString('en', {
    style: 'percent',
    minimumFractionDigits: digits,
    maximumFractionDigits: 1,
  });
}

export function counted(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function day(date) {
  return new Date(date).toLocaleDateString('en-GB', { dateStyle: 'medium', timeZone: 'UTC' });
}

/** In the reader's time zone, and with its date unless it is today. */
export function moment(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(
    'en-GB',
    isToday ? { timeStyle: 'medium' } : { dateStyle: 'medium', timeStyle: 'short' },
  );
}

export function notice(...content) {
  return element('p', { className: 'notice', role: 'alert' }, ...content);
}
