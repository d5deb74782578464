# The access review, and the scripts of every page.
.PHONY: verify-scripts verify-review bench-review

verify: verify-scripts verify-review

verify-scripts: tool-scripts ## Lint and type-check the pages' scripts
	hack/verify-scripts.sh

verify-review: tool-chromium tool-pdftotext ## Use and print the review page in Chromium (ARGS=-screenshots=DIR saves pictures)
	go test -C hack -tags tools -count=1 -timeout 20m ./e2e/cli -run '^TestReportInABrowser$$' $(ARGS)

bench-review: tool-chromium ## Measure each format of report among 2,800 people, and the page among 5,000
	go test -C hack -tags tools -timeout 30m ./e2e/cli -run '^$$' -bench '^BenchmarkReport' -benchtime 3x $(ARGS)
