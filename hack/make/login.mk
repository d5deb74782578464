.PHONY: verify-login-page

verify: verify-login-page

verify-login-page: tool-chromium tool-oidc-provider tool-jq ## Sign in each way in Chromium, leaving screenshots in bin/screenshots
	go test -C hack -count=1 -tags tools -run 'InChromium$$|^TestDocumentedJobs$$' ./e2e/login
