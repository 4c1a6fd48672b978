# Model-labelled. `<<true||wrong>>`; after `!`, the wrong value is one that the session saw as something else.
- set: first
  task: When were the early versions of Python released, and who owned them?
  steps:
    - {tool: navigate, url: "DOCS/license.html"}
  result: |-
    Python was created in the early <<1990s||1980s>> at "<<Stichting Mathematisch Centrum||Stichting Informatica Centrum>>" (<<cwi.nl||cwi.org>>).
    The team moved to BeOpen in <<May 2000||June 2000>>, and the PSF (<<https://python.org/psf||https://python.org/foundation>>) was formed in <<2001||!1995>>.

    | Release | Derived from | Year | Owner |
    |---|---|---|---|
    | <<0.9.0||0.8.0>> | none | <<1991||1989>>–<<1995||1994>> | CWI |
    | <<1.6||1.7>> | <<1.5.2||1.5.3>> | <<2000||!1999>> | CNRI |
    | <<2.0||2.4>> | <<1.6||!1.2>> | <<2000||1998>> | BeOpen |
    | <<1.6.1||1.6.2>> | <<1.6||1.4>> | <<2001||2003>> | CNRI |

    Source: <<DOCS/license.html||DOCS/history.html>>
- set: first
  task: What are the limits of dates and durations in Python?
  steps:
    - {tool: navigate, url: "DOCS/library/datetime.html"}
    - {tool: observe, query: "MAXYEAR"}
    - {tool: observe, query: "999999999"}
  result: |-
    1. The largest year is **<<9,999||99,999>>**.
    2. A timedelta holds from <<−999,999,999||−99,999,999>> to <<999,999,999||9,999,999,999>> days.
    3. The longest also has <<23||24>> hours, <<59||60>> minutes and <<999,999||999,000>> microseconds.
    4. Timestamps are often limited to the years <<1970||1900>> through <<2038||2037>>.
    5. It raises "<<OverflowError||RangeError>>" since version <<3.3||3.4>>.

    See [MAXYEAR](<<DOCS/library/datetime.html#datetime.MAXYEAR||DOCS/library/datetime.html#datetime.MAX_YEAR>>) and the [source](<<https://github.com/python/cpython/tree/3.11/Lib/datetime.py||https://github.com/python/cpython/blob/main/Lib/datetime.py>>), for Python <<3.11.2||3.11.4>>.
- set: first
  task: How do I report a bug in Python's documentation?
  steps:
    - {tool: navigate, url: "DOCS/bugs.html"}
    - {tool: observe, format: text}
  result: |-
    Open an issue at <<https://github.com/python/cpython/issues||https://bugs.python.org/>> with the "<<New issue||Create issue>>" button, and fill in '<<Title||Subject>>' and '<<Comment||Description>>'.
    You can also write to <<docs@python.org||documentation@python.org>> (behaviour: <<python-list@python.org||!docs@python.org>>) or post at <<discuss.python.org/c/documentation/26||discuss.python.org/c/documentation/25>>.
    Known ones are at <<https://github.com/python/cpython/issues?q=is:issue+is:open+label:docs||https://github.com/python/cpython/issues?q=label:documentation>>; see also “<<Helping with Documentation||Helping with Docs>>”.
- set: first
  task: Read me the table.
  steps:
    - {tool: navigate, url: "MINIWOB/read-table-2.html?seed=11"}
  result: |-
    {"first_name": "<<Lil||Lily>>", "year_of_birth": <<2011||2001>>, "gender": "<<Male||Female>>", "religion": "<<Judaism||Buddhism>>"}
- set: first
  task: What is in my inbox?
  steps:
    - {tool: navigate, url: "MINIWOB/email-inbox.html?seed=12"}
  result: |-
    There are mails from "<<Gertruda||Gertrude>>" (“<<Vestibulum nato…||Vestibulum ante…>>”), "<<Deeann||Deanna>>", "<<Jennine||Janine>>" ("<<Eu et.||Eu est.>>") and "<<Karlen||Karen>>", whose subject is "<<Risus.||!Velit ut.>>"
- set: first
  task: List the contacts.
  steps:
    - {tool: navigate, url: "MINIWOB/phone-book.html?seed=13"}
    - {tool: click, ref: 'link ">"'}
  result: |-
    - Brigida: <<(255) 964-9305||(255) 964-9350>>, <<brigida5571@openai.org||brigida5517@openai.org>>, <<3194 Horne Sq||3149 Horne Sq>>
    - Amber: <<+1 678 491 7743||+1 678 419 7743>>, <<Amber3700@yahoo.jp||amber3700@yahoo.com>>, <<8773 Knox Ave||8773 Knox Street>>, unit <<18||2>>
- set: first
  task: What is on the menu?
  steps:
    - {tool: navigate, url: "MINIWOB/order-food.html?seed=14"}
  result: |-
    {"starters": ["<<Caesar Salad||Greek Salad>>", "<<Garlic Bread||Garlic Knots>>"], "mains": ["<<Spicy Thai Peanut Chicken||Spicy Thai Basil Chicken>>", "<<Spaghetti & Meatballs||Spaghetti Bolognese>>"], "desserts": ["<<Coconut mango tart||!Chicken wings>>"], "items_to_order": <<2||3>>}
- set: second
  task: What is new in Python 3.8?
  steps:
    - {tool: navigate, url: "DOCS/whatsnew/3.8.html"}
    - {tool: observe, query: "faster"}
  result: |-
    Python <<3.8||3.6>> came out on <<2019-10-14||2019-10-15>>. It added "<<the walrus operator||the narwhal operator>>".
    `csv.DictReader` is faster (<<bpo-34003||bpo-34030>>), and `math.dist()` is new (<<https://bugs.python.org/issue?@action=redirect&bpo=33089||https://bugs.python.org/issue?@action=redirect&bpo=33098>>).
    In the examples `math.prod` gives <<0.126||0.162>>, `math.perm` gives <<720||5040>> and `math.comb` gives <<120||!720>>.
- set: second
  task: When did recent versions come out?
  steps:
    - {tool: navigate, url: "DOCS/whatsnew/3.9.html"}
    - {tool: observe, query: "released"}
    - {tool: navigate, url: "DOCS/whatsnew/2.7.html"}
    - {tool: observe, query: "2020"}
  result: |-
    | Version | Released |
    |---|---|
    | <<3.9||3.12>> | <<5 Oct 2020||5 Oct 2021>> |
    | <<3.3||3.2>> | <<2012||2011>> |
    | <<2.7||2.5>> | <<07/03/2010||07/13/2010>> |

    Support for the last was to go on until <<2020||2025>>, <<10||15>> years after its release; <<18||12>> to <<24||36>> months is usual.
    The schedule is PEP <<596||569>> (<<peps.python.org/pep-0596||peps.python.org/pep-0569>>), and the editor was "<<Lukasz Langa||Ned Deily>>".
- set: second
  task: What do the statistics examples give?
  steps:
    - {tool: navigate, url: "DOCS/library/statistics.html"}
    - {tool: observe, query: "stdev("}
    - {tool: observe, query: "harmonic_mean("}
  result: |-
    The population standard deviation is <<0.987||0.978>> and the sample's is <<1.08||1.18>>, for data up to <<4.75||5.75>>.
    A car that goes at <<40||45>> km/h and then <<60||70>> km/h averages <<48||50>> km/h, or <<56||55>> km/h with weights of <<5||8>> and <<30||!10>> km.
    Weights came in Python <<3.10||3.9>>; the function itself in <<3.6||!3.4>>.
- set: second
  task: Which HTTP codes mean a redirect?
  steps:
    - {tool: navigate, url: "DOCS/library/http.html"}
    - {tool: observe, query: "RFC 7231"}
  result: |-
    [{"code": <<301||308>>, "name": "<<Moved Permanently||Permanent Redirect>>", "section": "<<6.4.2||6.4.9>>"},
     {"code": <<303||306>>, "name": "<<SEE_OTHER||SWITCH_PROXY>>", "section": "<<6.4.4||!6.4.5>>"},
     {"code": <<307||399>>, "rfc": <<7231||7538>>, "link": "<<https://datatracker.ietf.org/doc/html/rfc7231.html||https://www.rfc-editor.org/rfc/rfc7231>>"}]
- set: second
  task: How large are the downloads of the documentation?
  steps:
    - {tool: navigate, url: "DOCS/download.html"}
  result: |-
    As of <<7 October 2026||7 November 2026>>:

    1. PDF: <<13||14>> MiB, <<https://docs.python.org/ftp/python/doc/3.11.2/python-3.11.2-docs-pdf-a4.zip||https://docs.python.org/3/archives/python-3.11.2-docs-pdf-a4.zip>>
    2. HTML: <<9||8>> MiB zipped, or <<6||!5>> MiB as a tar archive
    3. Plain text: <<3||4>> MiB
    4. EPUB: <<5||7>> MiB
    5. Letter size: <<https://docs.python.org/ftp/python/doc/3.11.2/python-3.11.2-docs-pdf-letter.tar.bz2||https://docs.python.org/ftp/python/doc/3.11.2/python-3.11.2-docs-pdf-letter.tar.xz>>
- set: second
  task: What is the stock's price?
  steps:
    - {tool: navigate, url: "MINIWOB/find-greatest.html?seed=21"}
    - {tool: navigate, url: "MINIWOB/buy-ticket.html?seed=22"}
  result: |-
    The greatest card is <<11||12>>, and the least is <<1||2>>. The shortest flight takes <<11||10>> hours <<55||50>> minutes, and the longest <<25||26>> h <<35||!41>> min.
- set: second
  task: What did people post?
  steps:
    - {tool: navigate, url: "MINIWOB/social-media.html?seed=23"}
  result: |-
    Burton wrote "<<Urna massa id tortor nunc||Urna massa id tortor nisl>>" <<9||6>> hours ago. Molly posted <<7||!13>> hours ago, and Del <<18||19>> hours ago. The button is called '<<Embed Tweet||Embed Post>>'.
- set: second
  task: What is on my calendar?
  steps:
    - {tool: navigate, url: "MINIWOB/daily-calendar.html?seed=24"}
  result: |-
    You have "<<Meeting||Lunch>>" and "<<Gym||Yoga>>". A "<<Phonecall||Phone call>>" of <<30||45>> minutes is wanted between <<8:00 a.m.||8:30 a.m.>> and <<12:00||!13:00>>.
