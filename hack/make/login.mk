.PHONY: verify-login-page

verify: verify-login-page

verify-login-page: ## Use the login page in Chromium, leaving screenshots in bin/screenshots
	go test -C hack -count=1 -tags tools -run TestPageInChromium ./e2e/login
