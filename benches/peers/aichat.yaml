clients:
  - name: bench
    type: openai-compatible
    api_base: http://$PROVIDER/v1
    models: [{ name: scripted }]
model: bench:scripted
function_calling: false
