/** A map that keeps only the entries that were set last, oldest first. */
export class Recent extends Map {
  constructor(limit) {
    super()
    this.limit = limit
  }

  set(key, value) {
    this.delete(key)
    if (this.size >= this.limit) this.delete(this.keys().next().value)
    return super.set(key, value)
  }
}
