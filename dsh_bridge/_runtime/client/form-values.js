// Between what a control holds and a setting's value.

export function valueAt(values, path) {
  return path.reduce((value, key) => value?.[key], values)
}

export function same(one, other) {
  return JSON.stringify(one) === JSON.stringify(other)
}

/** The field with the title, description and labels that `x-i18n` has for the language. */
export function inLanguage(field, language, name) {
  return { title: name, ...field, ...field['x-i18n']?.[language] }
}

export function isNumeric(field) {
  return !field.enum && (field.type === 'integer' || field.type === 'number')
}

export function toText(value) {
  if (Array.isArray(value)) return value.join('\n')
  return typeof value === 'object' ? JSON.stringify(value) : String(value)
}

export function fromText(field, text) {
  if (field.type === 'array') {
    return text
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean)
  }
  if (!isNumeric(field)) return text.trim()
  const digits = text.normalize('NFKC').trim() // an input method may give full-width ones
  return /^[+-]?(\d+\.?\d*|\.\d+)$/.test(digits) ? Number(digits) : text
}

/** Which numbers the field takes, as a sentence. */
export function rangeOf(field, t) {
  const bounds = ['minimum', 'maximum'].filter((bound) => bound in field)
  return t([field.type, ...bounds].join('.'), field)
}
