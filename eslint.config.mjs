import js from "@eslint/js";
import typescript from "typescript-eslint";

export default [
  { ignores: [".venv", "**/bundles"] },
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
  // The type checker knows the browser's globals.
  { files: ["browser_workbench/**/*.js"], languageOptions: { sourceType: "script" }, rules: { "no-undef": "off" } },
  { files: ["extension/*.js"], rules: { "no-undef": "off" } },
  { files: ["scripts/bundle"], languageOptions: { sourceType: "commonjs" }, rules: { "no-undef": "off" } },
];
