"""What site generators and their themes call things, as CSS selectors."""

# Never text.
UNSEEN = """
script, style, svg, template, noscript, iframe, object, canvas, video, audio, select, input, dialog,
.sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .screen-reader-only, .katex-html,
.headerlink, .hash-link, .header-anchor, .sl-anchor-link, .anchor-link, .anchorjs-link,
.md-annotation, .twoslash-popup-container, .twoslash-popup-code, .twoslash-error-line,
.twoslash-completion-list, .twoslash-meta-line, .v-popper__popper, [role=tooltip], pre .tooltip,
pre .popover, pre .error-behind, .linenos, .lineno, .linenodiv, .rouge-gutter, td.gutter,
pre .gutter, .lnt, pre .ln, .hljs-ln-numbers, .lntd:first-child:not(:last-child),
.line-numbers-wrapper, .line-numbers-rows, pre .line-number, pre + .line-numbers:not(pre),
pre .linenumber, pre [class*=LineNumber]:not(code, :has(*)), pre .conum, pre .conum + b,
pre .code-annotation-anchor, pre button, pre [aria-hidden=true], pre.vp-code-dark,
[class*=language-] > span.lang, .vp-copy-code-button, clipboard-copy, .copybtn,
[data-theme=light] + pre[data-theme=dark], pre[data-theme=dark]:has(+ pre[data-theme=light]),
code[data-theme=light] + code[data-theme=dark], .mermaid
"""

# Left out, unless it holds code, tabs or the page's title.
FURNITURE = """
nav, footer, body > header, body > aside, textarea, [hidden]:not([id^="S:"], [role=region]),
button:not([aria-expanded], p *, li *, h2 *, h3 *, h4 *), button[aria-haspopup],
button[class*=copy i], [aria-hidden=true]:not(.starlight-aside__title),
[role=navigation], [role=banner], [role=contentinfo],
[role=search], [role=dialog], [role=complementary], [role=menu], a[class*=skip i],
[class*=skipToContent], [class*=back-to-top], [class*=breadcrumb i], [class*=cookie-],
#cookie-banner, div.sidebar, #sidebar, .sphinxsidebar, .md-sidebar, aside[class*=sidebar i],
div.related, div.footer, #footer, .navbar, .toc-drawer, .theme-doc-toc-mobile,
.theme-doc-toc-desktop, .table-of-contents, .td-toc, .right-sidebar-container, .VPDoc .aside,
.VPLocalNav, .edit-link, .edit-this-page, .theme-edit-this-page, .md-content__button,
.md-source-file, [class*=feedback i], .improve, .content-icon-container, .td-page-meta,
.related-pages, .prev-next-area, .pagination-links, .material-icons, .material-symbols-outlined,
.copy, .copy-button, [data-floating-buttons]
"""

# From the widest to the narrowest.
CONTENT = ("main", "[role=main]", "article")

PAGER = """
a[rel~=next], a[rel~=prev], a[rel~=previous], a.next, a.prev, .next > a, .prev > a, a.next-page,
a.prev-page, a.md-footer__link, a.pager-link, [class*=pagination i] a, [class*=prev-next] a,
.page-nav a, .vp-page-nav a, .post-navigation a, .rst-footer-buttons a, #pagination a,
link[rel=next], link[rel=prev]
"""
MENU = "nav a, [class*=sidebar i] a, [role=navigation] a"

TAB_GROUPS = """
[role=tablist], .tabbed-set, .sd-tab-set, .tab-set, .vp-code-group, .code-group, .nav-tabs,
.book-tabs, .vp-tabs, .vp-code-tabs
"""
TAB_LABELS = """
[role=tab], .tabbed-labels > label, .tabbed-set > label, .sd-tab-label, .tab-set > label,
.vp-code-group > .tabs > label, .code-group__nav-tab, .vp-code-tab-nav, .vp-tab-nav,
.book-tabs > label, .gdoc-tabs__label, [data-toggle=tab], [data-bs-toggle=tab], .tab-nav-button,
.tabs > input + label, .superfences-tabs > label
"""
TAB_PANELS = """
[role=tabpanel], .tabbed-block, .tabbed-content:not(:has(> .tabbed-block)), .sd-tab-content,
.tab-set > .tab-content, .vp-code-group > .blocks > div, .code-group-item, .vp-code-tab, .vp-tab,
.book-tabs-content, .gdoc-tabs__content, .tab-pane, .tab-content[data-tab-item],
.superfences-content, .tabs > input + label + div
"""

CODE = """
pre, div.fragment:has(> .line), code:has(> .line + .line), div > code:only-child:has(br),
.cm-content:has(> .cm-line)
"""
# Inside a block: line numbers where they are numbers, a header where they are a <div>.
BESIDE_CODE = """
[style*="user-select:none"], [style*="user-select: none"], .select-none, div[class*=header i],
div > span:first-child:has(+ div), span[class*=gutter], span[class*=line-n], span[class*=lineNum]
"""
CODE_LINES = """
.line, .token-line, .ec-line, .code-line, [data-line]:not(pre, code), .cm-line, .giallo-l, tr
"""
CODE_TITLES = """
.filename, .file-name, .code-block-caption, [class*=codeBlockTitle], figcaption, .code-title,
[class*=-code-title], [data-rehype-pretty-code-title], .vp-code-block-title-bar,
.code-block-title-bar, .code-with-filename-file, .code-header, .nextra-code > div:first-child,
.listingblock > .title, [data-component-part=code-block-header], .code-block-header
"""
LABELS = """
summary, dt, .admonition-title, .custom-block-title, [class*=admonitionHeading], caption,
.starlight-aside__title
"""
