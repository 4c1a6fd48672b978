// What a control's words suggest. They are hints: where it stands and where it leads decide.

const anyOf = (spaced: string, unspaced: string) => new RegExp(`(?<!\\p{L})(?:${spaced.replaceAll(" ", "|")})(?!\\p{L})|${unspaced.replaceAll(" ", "|")}`, "u");

export const NEXT = anyOf(
  "next older weiter nächste[rs]? vor ältere suivante?s? siguientes? seguinte próxim[ao] següent successiv[ao] avanti prossim[ao] volgende " +
    "nästa neste næste seuraava następn[ayei] dalej další ďalš\\p{L}+ naslednj\\p{L}+ sl[j]?edeć\\p{L}+ következő următo\\p{L}+ înainte sonraki ileri " +
    "далее дальше след\\p{L}* впер[её]д далі наступн\\p{L}+ напред επόμεν\\p{L}+ järgmine nākam\\p{L}+ kitas berikutnya selanjutnya seterusnya tiếp sau " +
    "التالي\\p{L}? הבא بعدی",
  "下一?[页頁] 后一?页 次へ 次の ^次$ 다음 ถัดไป अगल",
);
export const PREVIOUS = anyOf(
  "prev previous newer zurück vorherige[rs]? neuere précédente?s? anterior(es)? precedente indietro vorige föregående forrige edellinen " +
    "poprzedni[ae]? wstecz předchozí predchádzajúca prejšnj\\p{L}+ prethodn\\p{L}+ előző anterioară înapoi önceki назад пред\\p{L}* попередн\\p{L}+ " +
    "προηγούμεν\\p{L}+ eelmine sebelumnya trước السابق\\p{L}? הקודם قبلی",
  "上一?[页頁] 前一?页 前へ 前の ^前$ 이전 ก่อนหน้า पिछल",
);
export const MORE = anyOf(
  "more older earlier mehr weitere ältere plus davantage más mais més altr[ie] più meer fler[ae]? mer mere lisää więcej další více viac több " +
    "további multe? fazla ещ[её] больше ще більше още више više več περισσότερα rohkem vairāk daugiau lainnya banyak thêm المزيد עוד بیشتر",
  "更多 もっと さらに 더\\s?보기 เพิ่มเติม और",
);
export const PAGE = anyOf(
  "pages? seiten? p[aá]gin[ae]s? pàgina sida side sivu stron[ay] stran\\p{L}* stránk[ay] oldal sayfa страниц\\p{L}+ стр сторінк\\p{L}+ σελίδα " +
    "halaman trang الصفحة صفحة עמוד",
  "[页頁] ページ 페이지 หน้า",
);
/** What else has a next one, or more of it. */
export const NOT_ROWS = anyOf(
  "steps? day week month year slide image photo question chapter lesson track learn read about info information details? options? " +
    "actions? filters? settings tools columns add schritt étape paso passo stap krok шаг erfahren optionen aktionen savoir información opciones",
  "下一步 ステップ",
);
/** What a control under a list often does instead of paging. */
export const ACTS = anyOf(
  "add new create delete remove clear reset save submit send pay buy order checkout confirm approve apply cancel close export print download " +
    "upload import edit update refresh archive mark select sign log logout back help löschen speichern senden supprimer enregistrer eliminar " +
    "guardar usuń zapisz удалить сохранить",
  "删除 保存 削除",
);
