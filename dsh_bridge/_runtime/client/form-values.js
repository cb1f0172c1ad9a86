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

/** Why the field cannot take the value, or else nothing. */
export function problemWith(field, value, t) {
  if (field.enum) return field.enum.includes(value) ? '' : t('notAChoice')
  if (isNumeric(field)) {
    const fits = field.type === 'integer' ? Number.isSafeInteger(value) : Number.isFinite(value)
    return fits && !(value < field.minimum || value > field.maximum) ? '' : rangeOf(field, t)
  }
  if (field.type === 'array') {
    if (!Array.isArray(value)) return t('invalid')
    if (value.length < field.minItems) return t('tooFew', field)
    if (value.length > field.maxItems) return t('tooMany', field)
    return value.map((item) => problemWith(field.items, item, t)).find(Boolean) ?? ''
  }
  if (typeof value !== field.type) return t('invalid')
  return field.type === 'string' ? problemWithText(field, value, t) : ''
}

function problemWithText(field, text, t) {
  const { length } = [...text]
  if (length < field.minLength) return length ? t('tooShort', field) : t('empty')
  if (length > field.maxLength) return t('tooLong', field)
  return matches(field.pattern, text) ? '' : (field['x-invalid'] ?? t('invalid'))
}

function matches(pattern, text) {
  try {
    return new RegExp(pattern).test(text)
  } catch {
    return true // a pattern that only Python can read is for the plugin to check
  }
}
