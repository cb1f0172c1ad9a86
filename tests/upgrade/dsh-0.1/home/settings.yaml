trace-narrator:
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
trace-compass:
  lang: en
  tool: true
  prices:
    currency: CHF
    input: 2
trace-payload:
  lang: zh-CN
  format: json
  hideTerms:
    - Marlin
trace-side:
  lang: en
trace-memory:
  enabled: true
  lang: en
  tool: true
