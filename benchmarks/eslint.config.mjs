// The ESLint rules nearest to qualint's checks. None needs type information, which would cost far more.
import parser from "@typescript-eslint/parser";

export default [
  {
    files: ["**/*.{js,mjs,cjs,jsx,ts,mts,cts,tsx}"],
    languageOptions: { parser },
    linterOptions: { noInlineConfig: true, reportUnusedDisableDirectives: "off" },
    rules: {
      complexity: ["error", 10],
      "max-lines-per-function": ["error", { max: 29, skipBlankLines: true, skipComments: true }],
      "no-empty": "error",
      "no-empty-function": "error",
      "no-nested-ternary": "error",
    },
  },
];
