description: Ship order ${order}
browser: headless
parameters:
  order: {example: A-1}
  note: {example: Fragile}
  site: {example: http://127.0.0.1:35483}
steps:
  - navigate: ${site}/orders
  - type: textbox "Note"
    text: ${note}
  - click: {role: button, name: Ship, row: '${order}'}
    expect: {text: Shipped}
  - click: link "Label"
    expect: {download: true}
