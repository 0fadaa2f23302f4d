# Round 4, JavaScript: consola, the logger of Nuxt and Nitro, as it writes in production.
source tests/real-logs/programs/lib.sh
npm_install consola@3
NODE_ENV=production crashes node shop.cjs
expect app.log 5 6 no-stamps
