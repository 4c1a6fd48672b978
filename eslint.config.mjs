// @ts-check
import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    // These files share one scope, which only the type checker sees whole.
    files: ["browser_workbench/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
  },
];
