# Your patch layer for this dsh profile, applied after every bundle layer:
# a top-level YAML array of loader patch entries (id-targeted config
# overrides, disables, and insert lists; `!!js` expressions allowed).
- id: trace-narrator
  name: dsh-trace-narrator
  config:
    lang: ja
    schema: retro
    format: json
    outputDir: reports
    tokenBudget: 3000
    hideTerms:
      - Bluefin
      - 蓝鳍
    keepTerms:
      - help@shop.example
    audit:
      keep: 5
- id: trace-compass
  name: dsh-trace-narrator/row-trace-compass
  config:
    lang: en
    tool: true
    prices:
      currency: CHF
      input: 2
- id: trace-payload
  name: dsh-trace-narrator/row-trace-payload
  config:
    lang: zh-CN
    format: json
    hideTerms:
      - Marlin
- id: trace-side
  name: dsh-trace-narrator/row-trace-side
  config:
    lang: en
- id: trace-memory
  name: dsh-trace-narrator/row-trace-memory
  config:
    enabled: true
    lang: en
    tool: true
