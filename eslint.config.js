import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/", "chat-app/web/vendor/"] },
  js.configs.recommended,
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
    files: ["**/*.{js,mjs,cjs}", "scripts/vendor"],
    ignores: ["chat-app/web/**"],
    languageOptions: { globals: globals.node },
  },
  {
    // Tests and benchmarks hand functions to the browser.
    files: ["chat-app/web/**", "tests/web/**", "benches/page/**"].map((folder) => `${folder}/*.js`),
    languageOptions: { globals: globals.browser },
  },
];
