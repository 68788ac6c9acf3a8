const { recommended } = require("@eslint/js").configs;

const browser = `AbortController AbortSignal Blob Node ResizeObserver TextDecoderStream
  URLSearchParams clearTimeout document fetch getSelection history localStorage location navigator
  performance setInterval setTimeout structuredClone window`;

module.exports = [
  recommended,
  {
    files: ["**/*.js"],
    languageOptions: {
      globals: Object.fromEntries(browser.split(/\s+/).map((name) => [name, "readonly"])),
    },
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 100],
      "no-control-regex": "off", // the page looks for terminal codes
      "no-shadow": "error",
      "prefer-const": "error",
    },
  },
];
