// An OpenID Connect provider on loopback, with one client. Any name and password sign in, with a verified email.
// Usage: node provider.cjs ADDRESS CERT_FILE KEY_FILE REDIRECT_URI
const { readFileSync } = require("node:fs");
const { createServer } = require("node:https");

const [address, certFile, keyFile, redirect] = process.argv.slice(2);

import(require.resolve("oidc-provider")).then(({ default: Provider }) => {
  const provider = new Provider(`https://${address}`, {
    clients: [{ client_id: "roster", client_secret: "the-client-secret", redirect_uris: [redirect] }],
    pkce: { required: () => true },
    claims: { email: ["email", "email_verified"], profile: ["name"] },
    findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, email: `${id}@example.com`, email_verified: true }) }),
  });
  createServer({ cert: readFileSync(certFile), key: readFileSync(keyFile) }, provider.callback())
    .listen(address.split(":")[1], "127.0.0.1", () => console.log("listening"));
});
