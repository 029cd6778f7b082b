import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["target/", "chat-app/web/vendor/", "protocol/clients/*/dist/"] },
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({
    ...config,
    files: ["protocol/clients/**/*.ts"],
    rules: {
      ...config.rules,
      // A frame's payload has whatever type its op says.
      "@typescript-eslint/no-explicit-any": "off",
      "@typescript-eslint/no-empty-object-type": ["error", { allowInterfaces: "always" }],
    },
  })),
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    rules: {
      eqeqeq: "error",
      "no-var": "error",
      "object-shorthand": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["**/*.{js,mjs,cjs}", "scripts/vendor", "scripts/generate"],
    ignores: ["chat-app/web/**"],
    languageOptions: { globals: globals.node },
  },
  {
    // Tests and benchmarks hand functions to the browser.
    files: ["chat-app/web/**", "tests/web/**", "benches/page/**"].map((folder) => `${folder}/*.js`),
    languageOptions: { globals: globals.browser },
  },
];
